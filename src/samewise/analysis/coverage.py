"""Who gets linked: rates and errors by group, and how linked and unlinked rows differ."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from samewise.analysis.accuracy import Accuracy
from samewise.core.arrays import Bools, Floats, Rows
from samewise.tables import as_text

MISSING, OTHER = "(missing)", "(other)"
_MOST_GROUPS, _RANGES = 60, 10
# A column with at most so many values is a category, and a value needs so many rows to be named.
_CATEGORIES, _LEAST_ROWS = 20, 20
# A smaller standardized difference is slight, and one within three standard errors may be chance.
_NOTABLE, _ERRORS = 0.1, 3


@dataclass(frozen=True)
class Groups:
    names: list[str]
    # Each row's place among the names.
    codes: Rows


def _text(column: pl.Series) -> pl.Series:
    return as_text(column).str.strip_chars().replace("", None).alias("value")


def _numbers(text: pl.Series) -> pl.Series | None:
    """The values as numbers, or dates as years, if nearly all are. A leading zero marks a code."""
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.count() < text.count():
        dated = text.str.contains(r"^\d{4}-\d\d-\d\d").fill_null(False)
        numbers = text.str.head(4).cast(pl.Float64, strict=False).zip_with(dated, numbers)
    numbers = numbers.set(~numbers.is_finite().fill_null(False), None)
    coded = text.filter(text.str.starts_with("0")).str.contains(r"^0\d+$").any()
    return numbers if numbers.count() > 0.95 * text.count() and not coded else None


def _in_ranges(numbers: pl.Series) -> pl.Series:
    """Each number's range, of which there are at most ten with about as many rows in each."""
    tenth = (pl.col("value").rank("min") - 1) * _RANGES // pl.col("value").count()
    low, high = (
        end.over(tenth).cast(pl.String).str.strip_suffix(".0")
        for end in (pl.col("value").min(), pl.col("value").max())
    )
    name = pl.when(low == high).then(low).otherwise(low + " to " + high)
    return numbers.to_frame().select(name).to_series()


def groups_of(column: pl.Series) -> Groups:
    """A group for each value. Many numbers fall into ranges, and rare texts into one group."""
    text = _text(column)
    numbers = _numbers(text)
    if numbers is not None and text.n_unique() > _MOST_GROUPS:
        text = _in_ranges(numbers)
    rows = pl.DataFrame({"value": text, "order": numbers if numbers is not None else text})
    values = rows.drop_nulls("value").group_by("value").agg(pl.len(), pl.col("order").min())
    if values.height > _MOST_GROUPS:
        values = values.filter(pl.col("len") >= _LEAST_ROWS)
    kept = values.sort("len", "value", descending=[True, False]).head(_MOST_GROUPS)
    names = kept.sort("order", "value", nulls_last=True)["value"].to_list()
    codes = text.replace_strict(names, range(len(names)), default=len(names), return_dtype=pl.Int64)
    return Groups([*names, OTHER, MISSING], codes.set(text.is_null(), len(names) + 1).to_numpy())


def link_rates(groups: Groups, linked: Bools) -> list[dict[str, Any]]:
    size = len(groups.names)
    records, found = (np.bincount(c, minlength=size) for c in (groups.codes, groups.codes[linked]))
    return [
        {"group": name, "records": all_, "linked": some, "link_rate": round(some / max(all_, 1), 4)}
        for name, all_, some in zip(groups.names, records.tolist(), found.tolist(), strict=True)
    ]


def accuracies(groups: Groups, counts: Floats) -> list[Accuracy]:
    """Each group's accuracy, from its rows' pairs that are right, found and true."""
    totals = [np.bincount(groups.codes, count, len(groups.names)) for count in counts]
    return [Accuracy(*one) for one in np.transpose(totals).tolist()]


def _measures(column: pl.Series) -> Iterator[tuple[str, str | None, pl.Series]]:
    """What can be compared on a column: its name, the category if any, and each row's value."""
    text = _text(column)
    yield "missing", None, text.is_null()
    if text.head(1000).n_unique() <= _CATEGORIES and text.n_unique() <= _CATEGORIES:
        counts = text.drop_nulls().value_counts().sort("value")
        for value in counts.filter(pl.col("count") >= _LEAST_ROWS)["value"]:
            yield "share", value, text == value
    elif (numbers := _numbers(text)) is not None:
        yield "mean", None, numbers


def _difference(values: pl.Series, linked: pl.Series) -> dict[str, float] | None:
    """Both means, and their difference in standard deviations, unless it is slight or chance."""
    one, other = (
        values.filter(side).drop_nulls().cast(pl.Float64).to_numpy() for side in (linked, ~linked)
    )
    if min(len(one), len(other)) < 2:
        return None
    spread = np.sqrt((one.var() + other.var()) / 2) or np.append(one, other).std()
    standardized = float((one.mean() - other.mean()) / spread) if spread else 0.0
    if abs(standardized) < max(_NOTABLE, _ERRORS * np.sqrt(1 / len(one) + 1 / len(other))):
        return None
    return {
        "linked": round(float(one.mean()), 4),
        "unlinked": round(float(other.mean()), 4),
        "standardized_difference": round(standardized, 2),
    }


def differences(columns: Iterable[pl.Series], linked: Bools) -> list[dict[str, Any]]:
    """How linked and unlinked rows differ: in missing values, a category's shares, or a mean."""
    marks = pl.Series(linked)
    return [
        {"column": column.name, "measure": measure, "value": value, **found}
        for column in columns
        for measure, value, values in _measures(column)
        if (found := _difference(values, marks))
    ]
