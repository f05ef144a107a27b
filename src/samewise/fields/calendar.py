"""Reading dates as people write them. A slip such as 31 February is kept: it is still evidence."""

from datetime import date
from functools import cache

import numpy as np
import polars as pl

from samewise.core.arrays import Array
from samewise.fields.cleaning import WITNESSES, fold, groups, witnesses
from samewise.kernels.lookups import fetch

# How each month starts in English, German, French, Spanish, Portuguese, Italian and Dutch, and in
# Russian and Greek as `fold` spells them.
_MONTHS = (
    "jan|ene|gen|yan|ian feb|fev mar|mae|maa|mrz apr|avr|abr may|mai|mei|mag "
    "jun|juin|giu|iyun|ioun jul|juil|lug|iyul|ioul aug|aou|ago|avg sep|set|sen oct|okt|ott|out "
    "nov|noy|noe dec|dez|dic|dek"
).split()
# Those of other languages that start as a month does are among them.
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun|marte|mardi|maan)[a-z]*"
# A time of day and all after it, but for a year, as in `Mon Jan 20 09:30:00 UTC 1947`.
_TIME = r"[t :]\d\d?:\d\d.*( \d{4})$|[t :]\d\d?:\d\d.*|(\d{4}) \d\d?\.\d\d.*"
# What systems store for "no date": their zero, their end of time, and round defaults.
_PLACEHOLDERS = (10101, 17530101, 18000101, 18991230, 18991231, 19000100, 19000101)
_ISO = r"^(?<year>[12][0-9]{3})-(?<month>[0-9]{2})-(?<day>[0-9]{2})$"
_EXCEL_1970, _DAY = 25_569, 86_400_000


def _month_by_name(text: pl.Series) -> pl.Expr:
    if not text.str.contains("[a-z]").any():
        return pl.lit(text.clear(len(text)).cast(pl.Int32))
    return pl.coalesce(
        pl.when(text.str.contains(rf"(?:^|[^a-z])(?:{starts})")).then(month)
        for month, starts in enumerate(_MONTHS, 1)
    )


def _full_year(year: pl.Expr) -> pl.Expr:
    """A year of two digits is the latest such year that has begun."""
    now = date.today().year
    return pl.when(year < 100).then(now - (now - year) % 100).otherwise(year)


def _counts_spelled(text: pl.Series) -> pl.Series:
    """Spell out a spreadsheet's count of days, and the milliseconds that pandas puts in JSON."""
    digits = text.str.extract(r"^(-?\d{1,13})(?:[.,]\d+)?$")
    if digits.null_count() == len(digits):
        return text
    count = pl.lit(digits.cast(pl.Int64))
    # Among such counts, a shorter one is a day before 1927. Elsewhere it is a year.
    mostly_counts = count.is_between(10_000, 99_999).head(WITNESSES).mean() > 0.5
    is_year = count.is_between(1800, 2100) | ~mostly_counts
    is_days = count.is_between(10_000, 99_999) | (count.is_between(100, 9999) & ~is_year)
    is_milliseconds = (count != 0) & (count % _DAY == 0)
    days = pl.when(is_days).then(count - _EXCEL_1970).when(is_milliseconds).then(count // _DAY)
    return pl.select(days.cast(pl.Date).cast(pl.String).fill_null(pl.lit(text))).to_series()


def _separated(text: pl.Series) -> pl.Series:
    """Put separators into 19800131 and 31011980, which may have a time or `.0` after them."""
    text = text.str.replace(r"^(\d{7,8})(?:[.,]0+|t?\d{6}z?)$", "$1")
    year_first, year_last = r"^([12]\d{3})(\d\d)(\d\d)$", r"^(\d\d?)(\d\d)([12]\d{3})$"
    plausible_first = witnesses(text).str.contains(r"^(?:1[6-9]|20)\d\d[01]\d[0-3]\d$").sum()
    plausible_last = witnesses(text).str.contains(r"^[0-3]?\d[0-3]\d(?:19|20)\d\d$").sum()
    return text.str.replace(
        year_first if plausible_first >= plausible_last else year_last, "$1-$2-$3"
    )


def _numbers(text: pl.Series) -> pl.DataFrame:
    """Each date's `year`, `month` and `day`, whether or not there is such a day."""
    if text.str.contains(_ISO).all():
        return pl.DataFrame(
            {name: part.cast(pl.Int32) for name, part in groups(text, _ISO).items()}
        )
    text = text.str.strip_chars().str.replace(_TIME, "$1$2").str.replace(_WEEKDAY, "")
    text = _separated(_counts_spelled(text))
    found = groups(text, r"^\D*(?<a>\d{1,4})(?:\D+(?<b>\d{1,4}))?(?:\D+(?<c>\d{1,4}))?\D*$")
    table = pl.DataFrame(found).cast(pl.Int32).with_columns(named=_month_by_name(text))
    a, b, c, named = pl.col("a"), pl.col("b"), pl.col("c"), pl.col("named")
    numeric = named.is_null() & c.is_not_null()
    # 11-01-10 is read as its column's 47-01-20 is.
    leading, trailing = (
        (numeric & part.is_between(32, 99)).head(WITNESSES).sum() for part in (a, c)
    )
    year_leads = (a > 31) | (numeric & (c <= 31) & (leading > trailing))
    undecided = numeric & ~year_leads
    # With no day past the 12th to tell, slashes are read the American way and dots the European.
    days, months = ((undecided & (part > 12)).head(WITNESSES).sum() for part in (a, b))
    day_first = (days > months) | ((days == months) & witnesses(text).str.contains(r"\d\.\d").any())
    day_first = (a > 12) | (day_first & (b <= 12))
    year = pl.when(year_leads).then(a).otherwise(pl.coalesce(c, b)).pipe(_full_year)
    return table.select(
        year=pl.when(~text.str.contains("^000")).then(year),
        month=pl.when(named.is_not_null())
        .then(named)
        .when(year_leads | (undecided & day_first))
        .then(b)
        .otherwise(a),
        day=pl.when(named.is_not_null())
        .then(pl.when(year_leads).then(b).when(b.is_not_null()).then(a))
        .when(year_leads)
        .then(c)
        .when(numeric)
        .then(pl.when(day_first).then(a).otherwise(b)),
    )


@cache
def _real_dates() -> list[pl.Expr]:
    year, month, day = pl.col("year"), pl.col("month"), pl.col("day")
    packed = year * 10_000 + month.fill_null(0) * 100 + day.fill_null(0)
    real = year.is_between(1000, 2200) & ~packed.is_in(_PLACEHOLDERS)
    return [
        pl.when(real & (part > 0)).then(part.cast(pl.String).str.zfill(2))
        for part in (year, month, day)
    ]


def parse(values: pl.Series) -> dict[str, pl.Series]:
    """Each date's year, month and day. The column as a whole says whether days come first."""
    return _numbers(fold(values)).select_seq(_real_dates()).to_dict()


def parse_piece(values: pl.Series, piece: str) -> pl.Series:
    """A `year`, `month`, `day` or `age` that has a column of its own."""
    text = fold(values)
    number = pl.lit(text.str.extract(r"(\d{1,4})").cast(pl.Int32))
    if piece == "month":
        number = pl.coalesce(number, _month_by_name(text))
    lowest, highest = {"year": (1, 2200), "month": (1, 12), "day": (1, 31), "age": (0, 125)}[piece]
    number = pl.when(number.is_between(lowest, highest)).then(number)
    number = _full_year(number) if piece == "year" else number
    return pl.select(number.cast(pl.String).str.zfill(2)).to_series()


def day_numbers(year: Array, month: Array, day: Array) -> Array:
    """Days since 1970, for measuring gaps."""
    # Looking a month up is far quicker than converting it.
    # The table goes on past December, since a slip such as month 13 is kept.
    end = 12 * (year.max(initial=0).item() - 1970) + month.max(initial=0).item()
    firsts = np.arange(-12 * 1970 - 1, end).astype("datetime64[M]")
    firsts = firsts.astype("datetime64[D]").astype(np.int32)
    return fetch(firsts, year.astype(np.int32) * 12 + month) + day - 1
