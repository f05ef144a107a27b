"""The files' columns as variables: what they are called, and whether they are numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from samewise.core.arrays import Array, Bools, Rows
from samewise.core.errors import SamewiseError, unknown_column
from samewise.fields.column import encode
from samewise.fields.number import parse
from samewise.jobs.evaluation.truth import SIDES
from samewise.jobs.inference.linkage import LinkedFiles
from samewise.tables import as_text

MOST_LEVELS = 500
_MISSING = ["", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"]
_WRITTEN_NUMBER = r"^[$€£]?\s?-?(?:\d{1,3}(?:[.,'\s]\d{3})+|\d*)(?:[.,]\d+)?\s?[€%]?$"


def _texts(column: pl.Series) -> pl.Series:
    return as_text(column).alias("").str.strip_chars().replace(_MISSING, None)


def numbers_in(column: pl.Series) -> pl.Series:
    """The column's numbers, however they are written; null for what is none."""
    if column.dtype.is_numeric():
        return column.alias("").cast(pl.Float64).fill_nan(None)
    texts = _texts(column)
    numbers = texts.cast(pl.Float64, strict=False)
    written = texts.str.contains(_WRITTEN_NUMBER).fill_null(False)
    if (written & numbers.is_null()).any():
        # The column as a whole says whether its points are decimal.
        numbers = parse(texts.set(~written, None)).fill_null(numbers)
    return numbers


@dataclass(frozen=True, eq=False)
class Variable:
    side: int
    column: pl.Series

    @property
    def name(self) -> str:
        return f"{SIDES[self.side]}_{self.column.name}"

    @cached_property
    def _read(self) -> tuple[pl.Series, pl.Series]:
        """The numbers, and the values that are none."""
        numbers = numbers_in(self.column)
        if self.column.dtype.is_numeric() or not numbers.has_nulls():
            return numbers, pl.Series(dtype=pl.String)
        return numbers, _texts(self.column.filter(numbers.is_null())).drop_nulls()

    @cached_property
    def numbers(self) -> Array | None:
        """None for a column of categories."""
        if isinstance(self.column.dtype, pl.Enum | pl.Categorical) or self._read[1].len():
            return None
        return self._read[0].to_numpy()

    def check_numbers(self) -> None:
        """A stray word must not turn every amount into a category of its own."""
        numbers, others = self._read
        if others.len() and numbers.n_unique() > 20 + 4 * others.n_unique():
            raise SamewiseError(
                f"{self.name!r} holds numbers, but also {others[0]!r}. "
                "Correct such values, or leave them empty."
            )

    @cached_property
    def levels(self) -> pl.Series:
        """The distinct values as text, in their own order."""
        found = _texts(self.column.unique().sort()).drop_nulls().unique(maintain_order=True)
        numbers = numbers_in(found)
        return found if numbers.has_nulls() else found[numbers.arg_sort()]

    @cached_property
    def codes(self) -> Rows:
        """Each row's place among the levels; -1 where it has no value."""
        codes = _texts(self.column).cast(pl.Enum(self.levels)).to_physical()
        return codes.cast(pl.Int64).fill_null(-1).to_numpy()

    @property
    def values(self) -> Array:
        """The numbers, or else the codes."""
        return self.codes if self.numbers is None else self.numbers

    @property
    def known(self) -> Bools:
        return self.codes >= 0 if self.numbers is None else ~np.isnan(self.numbers)

    def check_levels(self, count: int) -> None:
        if count > MOST_LEVELS:
            raise SamewiseError(
                f"{self.name!r} has {count:,} different values, and a category may have "
                f"{MOST_LEVELS}. Group them, or turn them into numbers."
            )


def grouped(column: pl.Series) -> Rows:
    """Codes from 0 for a column's values; many different numbers are grouped by their size."""
    codes = encode(as_text(column)).codes.astype(np.int64) + 1
    if codes.max() <= max(100, len(codes) // 20) or numbers_in(column.head(100)).count() < 80:
        return codes
    numbers = numbers_in(column).to_numpy()
    return np.searchsorted(np.nanquantile(numbers, np.linspace(0, 1, 21)), numbers)


def variables_of(linkage: LinkedFiles) -> dict[str, Variable]:
    """Each column as `left_age`; and as `age` too, if only one file has it."""
    found = [Variable(side, one) for side in (0, 1) for one in linkage.files[side].table]
    both = set.intersection(*({*one.columns} for one in linkage.files))
    short = {one.column.name: one for one in found if one.column.name not in both}
    return short | {one.name: one for one in found}


def named(variables: dict[str, Variable], name: str, named_by: str) -> Variable:
    if name in variables:
        return variables[name]
    if all(f"{side}_{name}" in variables for side in SIDES):
        raise SamewiseError(
            f"{named_by} names {name!r}, which both files have. Write left_{name} or right_{name}."
        )
    raise unknown_column(name, list(dict.fromkeys(v.name for v in variables.values())), named_by)
