"""Walking decision trees."""

import numpy as np

from samewise.core.arrays import Array, Floats, Rows
from samewise.kernels.compiling import kernel


def sum_of_leaves(features: Floats, roots: Rows, branches: Rows, numbers: Floats) -> Floats:
    """For each row of `features`, the sum over the trees of the leaf that it reaches.

    A node's `branches` are its feature and two children; a leaf's feature is -1. Its number is
    the greatest value that goes to the first child, or what the leaf adds.
    """
    sums = np.zeros(len(features))
    _walk(np.ascontiguousarray(features, np.float32), roots, branches, numbers, sums)
    return sums


@kernel
def _walk(features: Array, roots: Rows, branches: Rows, numbers: Floats, out: Floats) -> None:
    for root in roots:
        for row in range(len(features)):
            node = root
            while branches[node, 0] >= 0:
                above = features[row, branches[node, 0]] > numbers[node]
                node = root + branches[node, 2 if above else 1]
            out[row] += numbers[node]
