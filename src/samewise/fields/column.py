"""A column as integer codes into its distinct values, so that each value is worked on once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from samewise.core.arrays import Array, Floats, Hashes, Indices, Rows
from samewise.core.sorting import order_of, places_after
from samewise.kernels.hashing import factorize, keyed, murmur3
from samewise.kernels.lookups import count, fetch
from samewise.kernels.vectors import Vocabulary


@dataclass(frozen=True)
class Column:
    """Row `i` holds `values[codes[i]]`, or nothing where its code is -1."""

    codes: Indices
    values: pl.Series
    # Where these are only some of the job's values, the tokens of them all: see `Kind.weighed`.
    vocabulary: Vocabulary | None = None

    def take(self, rows: Rows | Indices) -> "Column":
        return Column(fetch(self.codes, rows), self.values)

    def spread(self, by_value: Array, absent: float) -> Array:
        """Give each row its value's entry of `by_value`."""
        return fetch(np.concatenate([by_value, np.array([absent], by_value.dtype)]), self.codes)

    def with_values(self, values: pl.Series) -> "Column":
        """Replace each value. Equal results share a code, and empty ones are missing."""
        inner = encode(values)
        if not len(inner.values):
            return absent(len(self.codes))
        return Column(self.spread(inner.codes, -1), inner.values)

    def map(self, change: Callable[[pl.Series], pl.Series]) -> "Column":
        return self.with_values(change(self.values))

    def cells(self) -> pl.Series:
        return self.values.gather(pl.Series(self.codes).replace(-1, None))

    def numbers(self) -> Floats:
        return self.spread(self.values.cast(pl.Float64).to_numpy(), np.nan)

    @cached_property
    def hashes(self) -> Hashes:
        """A hash of each row's value, which unlike its code is the same in any table; else 0."""
        return self.spread(murmur3(self.values)[:, 0], 0)

    def counts(self) -> Rows:
        return count(self.codes, len(self.values))


def distinct(values: pl.Series) -> Column:
    """Encode text quickly, in order of appearance. Such codes must never decide anything."""
    filled = values.str.len_bytes().fill_null(0).to_numpy() > 0
    codes, firsts = factorize(values.hash().to_numpy() * filled, gaps=True)
    return Column(codes, values.rechunk()[firsts])


def encode(values: pl.Series) -> Column:
    """Encode text. Codes follow a stable hash of the values, never the order of the rows."""
    if len(values) == 1:
        return Column(np.zeros(1, np.int32), values) if values.item() else absent(1)
    column = distinct(values)
    order = order_of(murmur3(column.values)[:, 0])
    return Column(column.spread(places_after(order), -1), column.values[order])


def absent(rows: int) -> Column:
    return Column(np.broadcast_to(np.int32(-1), rows), pl.Series(dtype=pl.String))


def stack(columns: Sequence[Column]) -> Column:
    """The columns' rows, one after another, with one set of codes."""
    if len(columns) == 1:
        return columns[0]
    if not any(len(column.values) for column in columns):
        return absent(sum(len(column.codes) for column in columns))
    merged = encode(pl.concat([column.values for column in columns]))
    ends = np.cumsum([len(column.values) for column in columns])
    pieces = zip(columns, np.split(merged.codes, ends[:-1]), strict=True)
    return Column(np.concatenate([old.spread(new, -1) for old, new in pieces]), merged.values)


def coalesce(first: Column, second: Column) -> Column:
    """`first`, with its gaps filled from `second`."""
    both = stack([first, second])
    one, other = np.split(both.codes, 2)
    return Column(np.where(one >= 0, one, other), both.values)


def combine(*codes: Indices) -> Indices:
    """One code for each combination of codes; missing where any of them is."""
    if len(codes) == 1:
        return codes[0]
    return factorize(keyed(codes), gaps=True)[0]
