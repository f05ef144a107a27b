"""Deciding whether a record may have several partners."""

import numpy as np

from samewise.core.arrays import Floats, Rows
from samewise.core.model import Cardinality
from samewise.core.pairs import Shape
from samewise.resolving.assignment import best_for_each
from samewise.training.em import Estimate
from samewise.training.sampling import Sample

# A table repeats its entities when more than this share of the links have a second, as good.
_REPEATS = 0.05
# With only words to go on, such a second is more often of the same family than the same thing.
_REPEATS_IN_TEXT = 0.5


def _second_partners(own: Rows, other: Rows, weights: Floats, probabilities: Floats) -> float:
    """For each linked record of one table, how many more partners it has that nobody else takes."""
    linked = np.bincount(own, probabilities)[own] > 0.5
    best = best_for_each(own, weights)
    best = best[linked[best]]
    if not len(best):
        return 0
    spare = np.ones(len(own), bool)
    spare[best] = False
    elsewhere = np.bincount(other, probabilities)[other] - probabilities
    # Half of all true pairs weigh as much as the median one, and hardly any false pair does.
    convincing = weights >= np.median(weights[best]) - 1e-9
    return 2 * float((spare & linked & convincing & (elsewhere < 0.5)).sum()) / len(best)


def decide(sample: Sample, estimate: Estimate, full: Shape, *, only_text: bool) -> Cardinality:
    """Judge from a one-to-one fit on a sample of a job."""
    left, right = sample.pairs
    found = estimate.weights, estimate.probabilities
    # A second partner shows only if it was sampled too.
    lefts = _second_partners(right, left, *found) * full.left / max(sample.shape.left, 1)
    rights = _second_partners(left, right, *found) * (full.right or 0) / (sample.shape.right or 1)
    least = _REPEATS_IN_TEXT if only_text else _REPEATS
    if lefts > least:
        return "many-to-many" if rights > least else "many-to-one"
    return "one-to-many" if rights > least else "one-to-one"
