"""Which comparisons follow others, as a city follows its postcode. Each then counts only once."""

from collections.abc import Mapping, Sequence

import numpy as np

from samewise.comparing.comparer import Slot
from samewise.core.arrays import Array, Bools, Floats
from samewise.scoring.fellegi_sunter import AGREEING, ALONE

_LEAST_LIFT = 0.15


def _declared(slots: Sequence[Slot]) -> Floats:
    follows = np.zeros((len(slots), len(slots)))
    for row, slot in enumerate(slots):
        strengths = slot.comparison.follows
        named = [place for place, other in enumerate(slots) if other.comparison.name in strengths]
        for parent in [place for place in named if slots[place].field is slot.field] or named:
            follows[row, parent] = strengths[slots[parent].comparison.name]
    return follows


def _rates(said: Array) -> Floats:
    """How often each comparison agrees, where it is not missing."""
    return ((said == AGREEING).sum(axis=1) + 0.5) / ((said != ALONE).sum(axis=1) + 1)


def _lifts(said: Array, rates: Floats) -> Floats:
    """How far agreement on a comparison (column) takes each other one (row) from chance to sure."""
    agree, known = ((said >= least).astype(np.float32) for least in (AGREEING, ALONE + 1))
    both, asked = agree @ agree.T, known @ agree.T
    lifts = (both / (asked + 5) - rates[:, None]) / (1 - rates[:, None])
    return np.where((lifts > _LEAST_LIFT) & (both >= 10), lifts, 0)


def _found(
    slots: Sequence[Slot], anchor: Bools, random: Array, probes: Mapping[str, Array]
) -> Floats:
    """What follows what among unrelated pairs. The one that agrees more often is the follower."""
    rates, common = _rates(random), 2 * (random != ALONE).sum(axis=1) > random.shape[1]
    strongest = anchor if anchor.any() else rates == rates[common].min(initial=1)

    def unrelated(said: Array) -> Array:
        """Matches agree on everything, so pairs that may be matches are set aside."""
        return said[:, (said[strongest] != AGREEING).all(axis=0) & said[strongest].any(axis=0)]

    rates = _rates(unrelated(random)) * ~strongest
    lifts = _lifts(unrelated(random), rates)
    # Random pairs hardly ever share a postcode. What a column of no known meaning follows is
    # found among pairs that were picked for sharing one.
    vague = np.array([slot.comparison.incidental for slot in slots], bool)
    for field, said in probes.items():
        own = np.array([slot.field.name == field for slot in slots], bool)
        lifts = np.maximum(lifts, _lifts(unrelated(said), rates) * own * vague[:, None])
    weakness = np.argsort(np.argsort(rates, kind="stable"))
    return lifts * (weakness[:, None] > weakness) * ~anchor[:, None]


def _ancestors(follows: Floats, row: int) -> Bools:
    """The comparisons that one follows, directly or through others."""
    ancestors, count = follows[row] > 0, -1
    while ancestors.sum() > count:
        count = ancestors.sum()
        ancestors |= (follows[ancestors] > 0).any(axis=0)
    return ancestors


def find_parents(
    slots: Sequence[Slot], anchor: Bools, random: Array, probes: Mapping[str, Array]
) -> Floats:
    """How surely each comparison (row) follows each other one, by the kinds' word or the data's.

    `random` is what each comparison says of random pairs, and `probes` of pairs that share a field.
    """
    follows, found = _declared(slots), _found(slots, anchor, random, probes)
    for child, parent in zip(*np.nonzero(found), strict=True):
        if not _ancestors(follows, parent)[child]:
            follows[child, parent] = max(found[child, parent], follows[child, parent])
    return follows
