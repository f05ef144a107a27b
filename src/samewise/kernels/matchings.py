"""Exact probabilities of links, by going through every one-to-one matching of a small graph."""

import numpy as np

from samewise.core.arrays import Floats, Offsets, Rows
from samewise.kernels.compiling import kernel

_MOST_EDGES, _MOST_MATCHINGS = 48, 4096


def refine(left: Rows, right: Rows, weights: Floats, offsets: Offsets, chances: Floats) -> None:
    """Overwrite `chances` in each graph `offsets[i]:offsets[i + 1]` that is small enough."""
    matchings, totals = np.empty(_MOST_MATCHINGS, np.int64), np.empty(_MOST_MATCHINGS)
    _refine(left, right, weights, offsets, matchings, totals, chances)


@kernel
def _list_matchings(left: Rows, right: Rows, weights: Floats, found: Rows, totals: Floats) -> int:
    """Each matching as a mask of its edges, with its weight. Gives their number, or 0 if many."""
    count, found[0], totals[0] = 1, 0, 0.0
    for edge in range(len(left)):
        rivals = 0
        for other in range(edge):
            if left[other] == left[edge] or right[other] == right[edge]:
                rivals |= 1 << other
        for known in range(count):
            if found[known] & rivals == 0:
                if count == len(found):
                    return 0
                found[count] = found[known] | 1 << edge
                totals[count] = totals[known] + weights[edge]
                count += 1
    return count


@kernel
def _refine(
    left: Rows,
    right: Rows,
    weights: Floats,
    offsets: Offsets,
    found: Rows,
    totals: Floats,
    out: Floats,
) -> None:
    for graph in range(len(offsets) - 1):
        start, end = offsets[graph], offsets[graph + 1]
        if end - start > _MOST_EDGES:
            continue
        count = _list_matchings(
            left[start:end], right[start:end], weights[start:end], found, totals
        )
        best = everything = 0.0
        for known in range(count):
            best = max(best, totals[known])
        for known in range(count):
            totals[known] = 2.0 ** (totals[known] - best)
            everything += totals[known]
        for edge in range(end - start if count else 0):
            having = 0.0
            for known in range(count):
                having += totals[known] * (found[known] >> edge & 1)
            out[start + edge] = having / everything
