"""Reading dates as people write them. A slip such as 31 February is kept: it is still evidence."""

from datetime import date
from functools import cache

import numpy as np
import polars as pl

from samewise.core.arrays import Array
from samewise.fields.cleaning import WITNESSES, fold, groups, witnesses
from samewise.kernels.lookups import fetch

# How each month starts in English, German, French, Spanish, Italian and Dutch.
_MONTHS = (
    "jan|ene|gen feb|fev mar|mae|maa|mrz apr|avr|abr may|mai|mei|mag jun|juin|giu jul|juil|lug "
    "aug|aou|ago sep|set oct|okt|ott nov dec|dez|dic"
).split()
# What systems store for "no date": their zero, their end of time, and round defaults.
_PLACEHOLDERS = (10101, 17530101, 18000101, 18991230, 18991231, 19000100, 19000101)
_ISO = r"^(?<year>[12][0-9]{3})-(?<month>[0-9]{2})-(?<day>[0-9]{2})$"
_EXCEL_ZERO = date(1899, 12, 30)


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


def _separated(text: pl.Series) -> pl.Series:
    """Put separators into 19800131 and 31011980, and spell out a spreadsheet's day count."""
    serial = text.str.extract(r"^(\d{5})(?:\.\d+)?$").cast(pl.Int32)
    spelt = (serial + (_EXCEL_ZERO - date(1970, 1, 1)).days).cast(pl.Date).cast(pl.String)
    text = text.zip_with(spelt.is_null(), spelt)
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
    text = text.str.strip_chars().str.replace(r"[t ]\d\d?:\d\d.*", "")
    text = _separated(text.str.replace(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*", ""))
    found = groups(text, r"^\D*(?<a>\d{1,4})(?:\D+(?<b>\d{1,4}))?(?:\D+(?<c>\d{1,4}))?\D*$")
    table = pl.DataFrame(found).cast(pl.Int32).with_columns(named=_month_by_name(text))
    a, b, c, named = pl.col("a"), pl.col("b"), pl.col("c"), pl.col("named")
    year_leads, numeric = a > 31, named.is_null() & c.is_not_null()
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
    firsts = np.arange(-12 * 1970 - 1, 12 * (year.max(initial=0).item() - 1969)).astype(
        "datetime64[M]"
    )
    firsts = firsts.astype("datetime64[D]").astype(np.int32)
    return fetch(firsts, year.astype(np.int32) * 12 + month) + day - 1
