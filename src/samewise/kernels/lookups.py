"""Sums over table entries, which is all that scoring and fitting do for each pair."""

import numpy as np

from samewise.core.arrays import Array, Bools, Floats, Rows
from samewise.kernels.compiling import kernel


def add_up(tables: Floats, cells: Array) -> tuple[Floats, Floats]:
    """For each pair `i`, both sums over `k` of `tables[k, cells[k, i]]`, which are two numbers."""
    sums = np.zeros((cells.shape[1], 2))
    _add_up(np.ascontiguousarray(tables), np.ascontiguousarray(cells), sums)
    return sums[:, 0], sums[:, 1]


def tally(cells: Array, shares: Floats, size: int) -> Floats:
    """For each `k` and cell, the three sums of `shares[i]` over the pairs `i` in that cell."""
    totals = np.zeros((len(cells), size, 3))
    _tally(np.ascontiguousarray(cells), shares, totals)
    return totals


def share_a_block(blocks: Array, rules: int, left: Rows, right: Rows) -> Bools:
    """Whether each pair of rows of `blocks` agrees in one of the first columns; 0 is no block."""
    shared = np.empty(len(left), bool)
    _share_a_block(blocks, rules, left, right, shared)
    return shared


@kernel
def _add_up(tables: Floats, cells: Array, out: Floats) -> None:
    for k in range(cells.shape[0]):
        for pair in range(cells.shape[1]):
            out[pair, 0] += tables[k, cells[k, pair], 0]
            out[pair, 1] += tables[k, cells[k, pair], 1]


@kernel
def _tally(cells: Array, shares: Floats, out: Floats) -> None:
    for pair in range(cells.shape[1]):
        first, second, third = shares[pair, 0], shares[pair, 1], shares[pair, 2]
        for k in range(cells.shape[0]):
            cell = cells[k, pair]
            out[k, cell, 0] += first
            out[k, cell, 1] += second
            out[k, cell, 2] += third


@kernel
def _share_a_block(blocks: Array, rules: int, left: Rows, right: Rows, out: Bools) -> None:
    for pair in range(len(out)):
        a, b, shared = left[pair], right[pair], False
        for rule in range(rules):
            shared |= (blocks[a, rule] == blocks[b, rule]) & (blocks[a, rule] != 0)
        out[pair] = shared
