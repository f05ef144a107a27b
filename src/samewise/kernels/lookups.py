"""Looking up and counting by code, which is all that scoring and fitting do for each pair."""

import numpy as np

from samewise.core.arrays import Array, Floats, Indices, Rows
from samewise.kernels.compiling import AHEAD, kernel, prefetch

_FEW = 1 << 16


def add_up(tables: Floats, cells: Array) -> Floats:
    """For each pair `i`, the sum over `k` of the three numbers in `tables[k, cells[k, i]]`."""
    sums = np.empty((3, cells.shape[1]))
    _add_up(np.ascontiguousarray(tables), np.ascontiguousarray(cells), sums)
    return sums


def tally(cells: Array, shares: Floats, size: int) -> Floats:
    """For each `k` and cell, the sum of the four numbers `shares[:, i]` over its pairs `i`."""
    totals = np.zeros((len(cells), size, 4))
    _tally(np.ascontiguousarray(cells), shares, totals)
    return totals


def fetch(values: Array, rows: Rows | Indices) -> Array:
    """`values[rows]`, in half the time where there are many."""
    if not values.flags.carray or not rows.flags.carray:
        # `take` would first spell out a column that only repeats one value.
        return values[rows]
    if max(len(values), len(rows)) < _FEW or values.dtype.kind not in "biuf":
        return values.take(rows)
    # As words, so that one compiled kernel serves all types of a width.
    words = values.view(f"u{values.itemsize}")
    out = np.empty(len(rows), words.dtype)
    _fetch(words, rows, out)
    return out.view(values.dtype)


def count(codes: Indices, size: int = 0) -> Rows:
    """How many rows have each code from 0 up, for at least `size` codes."""
    counts = np.zeros(max(codes.max(initial=-1) + 1, size) + 1, np.int64)
    _count(np.require(codes, np.int32, ["C", "W"]), counts)
    return counts[:-1]


@kernel
def scatter(into: Indices, rows: Indices, values: Indices) -> None:
    """`into[rows] = values`."""
    for at in range(len(rows)):
        prefetch(into, np.int64(rows[min(at + AHEAD, len(rows) - 1)]))
        into[rows[at]] = values[at]


@kernel
def add_rows(into: Array, rows: Rows, values: Array) -> None:
    """`np.add.at(into, rows, values)`, for tables."""
    for at in range(len(rows)):
        prefetch(into, rows[min(at + AHEAD, len(rows) - 1)])
        for column in range(into.shape[1]):
            into[rows[at], column] += values[at, column]


@kernel
def _fetch(values: Array, rows: Rows | Indices, out: Array) -> None:
    for at in range(len(rows)):
        prefetch(values, np.int64(rows[min(at + 2 * AHEAD, len(rows) - 1)]))
        out[at] = values[rows[at]]


@kernel
def _count(codes: Indices, counts: Rows) -> None:
    for at in range(len(codes)):
        prefetch(counts, np.int64(codes[min(at + 2 * AHEAD, len(codes) - 1)]))
        counts[codes[at]] += 1


@kernel
def _add_up(tables: Floats, cells: Array, out: Floats) -> None:
    for pair in range(cells.shape[1]):
        first = second = third = 0.0
        for k in range(cells.shape[0]):
            cell = cells[k, pair]
            first += tables[k, cell, 0]
            second += tables[k, cell, 1]
            third += tables[k, cell, 2]
        out[0, pair], out[1, pair], out[2, pair] = first, second, third


@kernel
def _tally(cells: Array, shares: Floats, out: Floats) -> None:
    for pair in range(cells.shape[1]):
        for k in range(cells.shape[0]):
            for part in range(4):
                out[k, cells[k, pair], part] += shares[part, pair]
