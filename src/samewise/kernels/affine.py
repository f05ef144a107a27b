"""An edit distance in which one long gap costs less than many short ones."""

import numpy as np

from samewise.kernels.compiling import kernel
from samewise.kernels.patterns import WORKSPACE, Chars, Scratch


@kernel
def affine_gap(
    a: Chars, b: Chars, mismatch: float, gap_open: float, gap_extend: float, scratch: Scratch
) -> float:
    """The cheapest alignment, where a gap of `n` characters costs `gap_open + n * gap_extend`.

    Gotoh's algorithm, keeping one row: `best[j]` aligns the part of `a` read so far with the
    first `j + 1` characters of `b`, and `deleting[j]` does so with a gap at the end.
    """
    rows = scratch[WORKSPACE:].view(np.float64)
    best, deleting = rows[: len(b)], rows[len(b) :]
    cost = 0.0
    for j in range(len(b)):
        cost = best[j] = gap_open + (j + 1) * gap_extend
        deleting[j] = np.inf
    first_of_gap, edge = gap_open + gap_extend, 0.0
    for i, char in enumerate(a):
        diagonal = edge
        cost = edge = gap_open + (i + 1) * gap_extend
        inserting = edge + first_of_gap
        for j in range(len(b)):
            deleting[j] = min(deleting[j] + gap_extend, best[j] + first_of_gap)
            otherwise = min(deleting[j], diagonal + mismatch * (char != b[j]))
            diagonal = best[j]
            cost = best[j] = min(otherwise, inserting)
            inserting = min(inserting + gap_extend, otherwise + first_of_gap)
    return cost
