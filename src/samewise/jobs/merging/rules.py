"""The rules that say which of an entity's values for a column is kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from samewise.core.errors import SamewiseError, unknown_column
from samewise.fields import calendar
from samewise.jobs.inputs import Input
from samewise.tables import PathLike, as_text

ANY_COLUMN = "*"
SIDES = ("left", "right")
_FORMS = "common, longest, newest:COLUMN, oldest:COLUMN or source:NAME"
_CLOCK = r"(?i)(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))? ?(?<half>[ap]m)?"


class Rule(NamedTuple):
    name: str = "common"
    # The column that ranks the records. For `source` without one, their tables do.
    column: str = ""
    preferred: tuple[str, ...] = ()


@dataclass(frozen=True)
class Merging:
    """Where a job writes its merged records, and each column's rule as the user wrote it."""

    path: PathLike | None = None
    rules: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.rules and self.path is None:
            raise SamewiseError("Say where the merged records go, with --merged FILE.")

    def check(self, inputs: Sequence[Input], *, link: bool = False) -> None:
        read_rules(self.rules, inputs, link)


def read_rules(texts: Mapping[str, str], inputs: Sequence[Input], link: bool) -> dict[str, Rule]:
    columns = list(dict.fromkeys(name for one in inputs for name in one.columns))
    rules = {}
    for column, text in texts.items():
        if column not in (*columns, ANY_COLUMN):
            raise unknown_column(column, columns, "--merge-rule")
        match str(text).partition(":"):
            case ("common" | "longest") as name, "", "":
                rules[column] = Rule(name)
            case ("newest" | "oldest") as name, ":", dated:
                _check_dates(dated, inputs, columns)
                rules[column] = Rule(name, dated)
            case "source", ":", sources:
                rules[column] = _source_rule(sources, inputs, columns, link)
            case _:
                raise SamewiseError(f"The rule for merging {column!r} is {_FORMS}, not {text!r}.")
    return rules


def _cells(column: str, inputs: Sequence[Input]) -> list[pl.Series]:
    return [one.stored.get_column(column) for one in inputs if column in one.columns]


def _check_dates(column: str, inputs: Sequence[Input], columns: list[str]) -> None:
    if column not in columns:
        raise unknown_column(column, columns, "--merge-rule")
    some = [cells.drop_nulls().head(10_000) for cells in _cells(column, inputs)]
    if any(map(len, some)) and not any(moments(cells).count() for cells in some):
        raise SamewiseError(
            f"--merge-rule goes by {column!r}, which holds no dates or numbers. Name one that does."
        )


def _source_rule(text: str, inputs: Sequence[Input], columns: list[str], link: bool) -> Rule:
    column, colon, values = text.partition(":")
    if colon and column in columns:
        known = {value for cells in _cells(column, inputs) for value in as_text(cells).unique()}
    else:
        column, values = "", text
        known = {*(one.name for one in inputs), *SIDES * link}
    preferred = (values,) if values in known else tuple(map(str.strip, values.split(",")))
    # A column may lack a value this month and have it the next, but not lack them all.
    unknown = [name for name in preferred if name not in known]
    if unknown and (not column or len(unknown) == len(preferred)):
        hint = "" if column else " To go by a column, write source:COLUMN:VALUE."
        raise SamewiseError(
            f"--merge-rule prefers the source {unknown[0]!r}, which is not among "
            f"{', '.join(sorted(filter(None, known))[:30])}.{hint}"
        )
    return Rule("source", column, preferred)


def moments(cells: pl.Series) -> pl.Series:
    """Numbers that grow with time, for dates in any spelling, years, or the numbers of waves."""
    text = as_text(cells).alias("").str.strip_chars()
    values = text.drop_nulls().unique()
    numbers = values.cast(pl.Float64, strict=False).fill_nan(None)
    # Of plain numbers, only years and the likes of 31012020 are read as dates.
    counts = numbers.is_not_null() & ~values.str.contains(r"^(?:(?:19|20)\d\d|\d{8})$")
    found = numbers if counts.sum() * 2 > len(values) else _dates(values)
    return text.replace_strict(values, found, default=None, return_dtype=pl.Float64)


def _dates(values: pl.Series) -> pl.Series:
    parts = pl.DataFrame(calendar.parse(values)).hstack(
        values.str.extract_groups(_CLOCK).struct.unnest()
    )
    year = pl.col("year").cast(pl.Float64)
    month, day, hour, minute, second = (
        pl.col(name).cast(pl.Float64).fill_null(0)
        for name in ("month", "day", "hour", "minute", "second")
    )
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    days = (year * 13 + month) * 32 + day
    return parts.select(((days * 24 + hour) * 60 + minute) * 60 + second).to_series()
