"""Deciding whether a record may have several partners."""

from collections.abc import Sequence

import numpy as np

from samewise.comparing.comparer import Slot
from samewise.core.arrays import Bools, Rows
from samewise.core.model import Cardinality
from samewise.core.pairs import Shape
from samewise.core.protocols import MISSING, RARITIES, Outcomes
from samewise.resolving.assignment import best_for_each
from samewise.training.em import Estimate
from samewise.training.priors import Priors
from samewise.training.trial import Trial

# A table repeats its entities when more than this share of the links have a convincing second.
_REPEATS = 0.05
# A convincing pair weighs as much as all but this share of the links.
_WEAKEST = 0.1
# The namesakes that chance explains are only roughly known, so they count this many times.
_CAUTION = 2
# Relatives agree less often than this on what belongs to one person.
_PERSONAL = 0.35


def _second_partners(
    own: Rows, other: Rows, estimate: Estimate, possible: Bools, by_chance: float
) -> float:
    """For each linked record of one table, how many more partners it has that no better one takes.

    A link with odds of one has `by_chance` such namesakes, which are no repeats.
    """
    weights, probabilities = estimate.weights, estimate.probabilities
    strongest = np.full(other.max(initial=0) + 1, -np.inf)
    np.maximum.at(strongest, other, weights)
    preferred, claimed = weights == strongest[other], np.bincount(other, probabilities)[other]
    # Repeats share one partner's chances, so each counts as linked if the partner prefers it.
    linked = np.bincount(own, np.maximum(probabilities, claimed * preferred))[own] > 0.5
    best = best_for_each(own, weights)
    best = best[linked[best]]
    if not len(best):
        return 0
    spare = np.ones(len(own), bool)
    spare[best] = False
    taken = (claimed - probabilities >= 0.5) & ~preferred
    convincing = possible & (weights >= np.quantile(weights[best], _WEAKEST) - 1e-9)
    seconds = (spare & linked & convincing & ~taken).sum()
    namesakes = by_chance * np.exp2(-weights[best[convincing[best]]]).sum()
    return float(seconds - _CAUTION * namesakes) / len(best)


def _equal_partners(own: Rows, equal: Bools, matches: float) -> float:
    """For each linked record of one table, how many more partners are `equal` to it."""
    linked = len(np.unique(own[equal]))
    return float(equal.sum() - linked) / max(linked, matches, 1)


def _not_of_a_family(priors: Priors, levels: Outcomes, equal: Bools) -> Bools:
    """The candidates that could be repeats rather than variants of one product or name.

    Their titles or firms' names are equal, or they agree on something that identifies.
    """
    agrees = np.take_along_axis(priors.layout.agrees, levels, axis=1)
    possible: Bools = np.all(equal[priors.naming & priors.graded | priors.marks], axis=0)
    return possible | agrees[priors.identifying].any(axis=0)


def relatives_alike(slots: Sequence[Slot]) -> bool:
    """Whether records are named, but only by what a family shares, and have nothing personal."""
    named = any(one.anchor and one.naming for s in slots for one in s.field.kind.comparisons)
    return named and not any(
        slot.comparison.anchor or (slot.identifying and slot.comparison.shared < _PERSONAL)
        for slot in slots
    )


def decide(trial: Trial, full: Shape) -> Cardinality:
    """Judge from a one-to-one fit on a sample of a job."""
    sample, estimate = trial.sample, trial.estimate
    levels = sample.outcomes[:, : sample.pairs.size] // RARITIES
    equal = (levels == 0) | (levels == MISSING)
    possible = _not_of_a_family(trial.priors, levels, equal)
    left, right = sample.pairs
    # The weights are odds against both records being free, so among the free records of one
    # table, a namesake is as rare as a match is among those of the other.
    sizes = (sample.shape.left, sample.shape.right or 0)
    free_left, free_right = (max(size - estimate.matches, 0) + 2 for size in sizes)
    lefts = _second_partners(right, left, estimate, possible, estimate.matches / free_right)
    rights = _second_partners(left, right, estimate, possible, estimate.matches / free_left)
    if trial.priors.single:
        # With nothing else to go by, a one-to-one fit takes a repeated value for a common one.
        same = np.all(equal, axis=0) & np.any(levels == 0, axis=0)
        lefts = max(lefts, _equal_partners(right, same, estimate.matches))
        rights = max(rights, _equal_partners(left, same, estimate.matches))
    # A second partner shows only if it was sampled too.
    lefts *= full.left / max(sizes[0], 1)
    rights *= (full.right or 0) / max(sizes[1], 1)
    if lefts > _REPEATS:
        return "many-to-many" if rights > _REPEATS else "many-to-one"
    return "one-to-many" if rights > _REPEATS else "one-to-one"
