"""Dates, in one column or three, and ages."""

from dataclasses import replace

import numpy as np
import polars as pl

from samewise.core.arrays import Array, Bools, Levels, Rows
from samewise.fields import calendar
from samewise.fields.glimpse import Glimpse, share
from samewise.fields.kind import Compare, Comparison, Key, Kind, Level, Parts, ladder, whole
from samewise.kernels.lookups import fetch

BIRTH = r"\w*birth\w*|born|dob|yob|bday|bdate|geb\w*|rozhd\w*"
WHEN = r"\w*date|datum|data|day|time\w*|dt|at|on"
_PIECES = {
    "year": (r"\w*year|yr|yyyy|yy|yob|jahr", r"^\W*(?:1\d|20)\d\d\D{0,3}$"),
    "month": (r"\w*month|mon|mo|mm|monat|mois|mes", r"^(?:0?\d|1[012]|[a-z]{3,9})$"),
    "day": (r"\w*day|dd|dy|tag|jour|dia", r"^[0-3]?\d$"),
}


def _roles(column: Glimpse) -> dict[str, float]:
    for role, (header, shape) in _PIECES.items():
        if column.named(header) and column.share(shape) > 0.8:
            return {role: 0.94}
    if column.share(r"^\W*(?:1[89]|20)\d\d\D{0,3}$") > 0.95:
        return {"year": 0.6}
    named = column.named(f"{BIRTH}|{WHEN}")
    # Bare numbers are no dates, but for a spreadsheet's day counts under a date's header.
    bare = r"^\d{0,4}$" if named else r"^\d{0,6}(?:[.,]\d+)?$"
    if column.share(r"\d.*\d") < 0.5 or column.share(bare) > 0.5:
        return {}
    parts = calendar.parse(column.values)
    month, day = (parts[name].cast(pl.Int32) for name in ("month", "day"))
    valid = share((month <= 12) & (day <= 31))
    return {"date": 0.98} if valid > (0.5 if named else 0.85) else {}


def spans_a_generation(column: Glimpse) -> bool:
    years = calendar.parse(column.values)["year"].cast(pl.Int32).drop_nulls().to_numpy()
    return len(years) > 0 and bool(np.ptp(np.percentile(years, [10, 90])) >= 20)


def _recognise_birth(column: Glimpse) -> dict[str, float]:
    if column.named("age|alter") and column.share(r"^1?\d?\d(?:\.\d+)?$") > 0.8:
        return {"age": 0.94}
    roles = _roles(column)
    born = column.named(BIRTH)
    if "date" in roles and not column.named(WHEN):
        # Under a header that does not say what happened, dates a generation apart are births.
        born |= spans_a_generation(column)
    return {f"birth_{role}": score + 0.01 for role, score in roles.items()} if born else {}


def _clean(values: pl.Series, role: str) -> dict[str, pl.Series]:
    role = role.removeprefix("birth_")
    if role == "date":
        return calendar.parse(values)
    return {role: calendar.parse_piece(values, role)}


def _one_digit_apart(a: Array, b: Array) -> Bools:
    tens_a, tens_b = a // 10, b // 10
    apart: Bools = (tens_a == tens_b) | (a - 10 * tens_a == b - 10 * tens_b)
    return apart


def _comparer(parts: Parts) -> Compare:
    year, month, day, guessed = (
        parts[name].spread(parts[name].values.cast(pl.Int16).to_numpy(), 0)
        for name in ("year", "month", "day", "year_by_age")
    )
    full = (year > 0) & (month > 0) & (day > 0)
    no_days = not len(parts["day"].values)
    # A word for each record, so that one read from memory fetches all of its date.
    dates = np.column_stack([np.where(year > 0, year, guessed), month, day, year == 0])
    dates = dates.view(np.int64).ravel()
    elapsed = np.where(full, calendar.day_numbers(year, month, day), np.nan).astype(np.float32)

    def compare(left: Rows, right: Rows) -> list[Levels]:
        (y, m, d, by_age), (y2, m2, d2, by_age2) = (
            fetch(dates, rows).view(np.int16).reshape(-1, 4).T.copy() for rows in (left, right)
        )
        days, years = np.abs(fetch(elapsed, left) - fetch(elapsed, right)), np.abs(y - y2)
        both_full = days >= 0
        same_year, same_month, same_day = years == 0, m == m2, d == d2
        one_part = both_full & ((same_year & (same_month | same_day)) | (same_month & same_day))
        one_digit = _one_digit_apart(y, y2) & _one_digit_apart(m, m2) & _one_digit_apart(d, d2)
        swapped = both_full & same_year & (m == d2) & (d == m2)
        # An age gives the year of birth only to within one.
        fits = (years <= (by_age | by_age2)) & (same_month | (m == 0) | (m2 == 0))
        return [
            ladder(
                (same_year & both_full & same_month & same_day) | (fits & no_days),
                days <= 2,
                days <= 6,
                swapped | (one_part & one_digit),
                days <= 15,
                one_part,
                fits & ~both_full,
                days <= 45,
                same_year,
                years <= 2,
                missing=(y == 0) | (y2 == 0),
            )
        ]

    return compare


_LEVELS = (
    # The level, then m and u for a date of birth, then for another date.
    ("same", 0.84, 5e-5, 0.5, 2e-3),
    ("within 2 days", 0.015, 2e-4, 0.08, 6e-3),
    ("within 6 days", 0.01, 4e-4, 0.06, 0.01),
    ("one digit, or day and month swapped", 0.05, 1e-3, 0.03, 0.01),
    ("within 15 days", 0.005, 6e-4, 0.04, 0.02),
    ("one part differs", 0.02, 2e-3, 0.02, 0.02),
    ("same as far as known", 0.04, 2e-3, 0.08, 0.01),
    ("within 45 days", 0.005, 2e-3, 0.04, 0.05),
    ("same year", 0.01, 0.01, 0.04, 0.15),
    ("within 2 years", 0.004, 0.06, 0.05, 0.3),
    ("different", 0.002, 0.92, 0.06, 0.42),
)
_PARTS = ("year", "month", "day")

DATE = Kind(
    name="date",
    pieces=_PARTS,
    parts=(*_PARTS, "year_by_age"),
    recognise=_roles,
    clean=_clean,
    comparer=_comparer,
    comparisons=(
        Comparison(
            "date",
            tuple(Level(name, m, u, agrees=name == "same") for name, _, _, m, u in _LEVELS),
            parts=_PARTS,
            shared=0.2,
            incidental=True,
        ),
    ),
    keys=(
        Key("whole", whole(*_PARTS), 0.5),
        Key("year and month", whole("year", "month"), 0.65),
        Key("year", whole("year"), 0.8),
    ),
    distinctive=True,
    pairs_by_content=False,
    by_column=True,
)

BIRTH_DATE = replace(
    DATE,
    name="birth_date",
    pieces=("birth_year", "birth_month", "birth_day", "age"),
    recognise=_recognise_birth,
    comparisons=(
        Comparison(
            "date of birth",
            tuple(Level(name, m, u, agrees=name == "same") for name, m, u, _, _ in _LEVELS),
            parts=_PARTS,
            anchor=True,
            partial=6,
        ),
    ),
    keys=(
        Key("whole", whole(*_PARTS), 0.82),
        Key("month and day", whole("month", "day"), 0.86),
        Key("year", whole("year"), 0.92),
    ),
)
