"""Sums over table entries, which is all that scoring and fitting do for each pair."""

import numpy as np

from samewise.core.arrays import Array, Floats
from samewise.kernels.compiling import kernel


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
