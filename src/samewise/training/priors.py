"""What the kinds expect of the comparisons, before any pair is looked at."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samewise.comparing.comparer import Slot
from samewise.core.arrays import Array, Bools, Floats, Rows
from samewise.core.protocols import MISSING, RARITIES, Outcomes
from samewise.scoring.fellegi_sunter import LEVELS, Layout

# The share of the fullest name field that another must reach to be the records' own name.
_WELL_FILLED = 0.7


@dataclass(frozen=True)
class Priors:
    """Arrays with a row for each comparison."""

    layout: Layout
    m: Floats
    u: Floats
    shared: Floats
    follows: Floats
    # How far `m` is believed, rather than that matches agree no more than other pairs.
    trust: Floats
    anchor: Bools
    graded: Bools
    # What lookalikes must agree on, and what they agree on only by chance.
    naming: Bools
    identifying: Bools
    sizes: Rows

    @property
    def near_misses(self) -> Bools:
        """Whether neighbours, and lookalikes, can be told from matches by these comparisons."""
        neighbours = self.anchor.any() and (self.shared >= 0.3).any()
        # People's names meet by chance, which their rarity covers. Businesses copy theirs.
        lookalikes = (self.naming & self.graded).any() and self.identifying.any()
        return np.array([neighbours, lookalikes])


def _anchors(slots: Sequence[Slot]) -> list[bool]:
    """Only a record's own name and date of birth tell it apart, not its director's or spouse's."""
    own = set()
    for dates in (False, True):
        rivals = [s for s in slots if s.comparison.anchor and s.field.kind.distinctive == dates]
        filled = [max(s.field.filled(part) for part in s.field.parts) for s in rivals]
        rivals = [s for s, n in zip(rivals, filled, strict=True) if n >= _WELL_FILLED * max(filled)]
        rivals.sort(key=lambda slot: slot.field.kind.name == "organization")
        own |= {slot.field.name for slot in rivals[:1]}
    return [slot.comparison.anchor and slot.field.name in own for slot in slots]


def _parents(slot: Slot, slots: Sequence[Slot]) -> tuple[int, ...]:
    found = [p for p, other in enumerate(slots) if other.comparison.name in slot.comparison.follows]
    return tuple([p for p in found if slots[p].field is slot.field] or found)


def _companions(levels: Array, agrees: Bools, own: Bools) -> Floats:
    """How surely agreement on each comparison (column) brings it on each weaker one (row).

    `levels` are those of random pairs. The few that may be matches are set aside.
    """
    agree: Array
    known: Array
    agree, known = np.take_along_axis(agrees, levels, axis=1), levels != MISSING
    rates = (agree.sum(axis=1) + 0.5) / (known.sum(axis=1) + 1)
    strongest = (
        own if own.any() else rates == rates[2 * known.sum(axis=1) > known.shape[1]].min(initial=1)
    )
    unrelated = ~agree[strongest].any(axis=0)
    agree, known = (np.asarray(x[:, unrelated], np.float32) for x in (agree, known))
    rates = (agree.sum(axis=1) + 0.5) / (known.sum(axis=1) + 1) * ~strongest
    both, asked = agree @ agree.T, known @ agree.T
    lift = (both / (asked + 5) - rates[:, None]) / (1 - rates[:, None])
    order = np.argsort(np.argsort(rates, kind="stable"))
    return np.where(
        (order[:, None] > order) & (lift > 0.15) & (both >= 10) & ~own[:, None], lift, 0
    )


def _acyclic(declared: Floats, found: Floats) -> Floats:
    """Add the parents that were found to the declared ones, unless they descend from the child."""
    follows = declared.copy()
    for child, parent in zip(*np.nonzero(found), strict=True):
        ancestors, count = follows[parent] > 0, -1
        while ancestors.sum() > count:
            count = ancestors.sum()
            ancestors |= (follows[ancestors] > 0).any(axis=0)
        if not ancestors[child]:
            follows[child, parent] = max(found[child, parent], declared[child, parent])
    return follows


def expect(slots: Sequence[Slot], random: Outcomes) -> Priors:
    comparisons = [slot.comparison for slot in slots]
    m, u = np.zeros((2, len(slots), LEVELS))
    agrees = np.zeros((len(slots), LEVELS), bool)
    for row, comparison in enumerate(comparisons):
        for place, level in enumerate(comparison.levels):
            m[row, place], u[row, place], agrees[row, place] = level.m, level.u, level.agrees
    anchor = np.array(_anchors(slots), bool)
    follows = _companions(random // RARITIES, agrees, anchor)
    declared = np.zeros_like(follows)
    for row, slot in enumerate(slots):
        for parent in _parents(slot, slots):
            declared[row, parent] = slot.comparison.follows[slots[parent].comparison.name]
    follows = _acyclic(declared, follows)
    parents = tuple(tuple(np.flatnonzero(row).tolist()) for row in follows)
    shared = [
        0.3 if c.anchor and not own else c.shared
        for c, own in zip(comparisons, anchor, strict=True)
    ]
    # The more columns of no known meaning there are, the less any one is likely to identify.
    incidental = np.array([comparison.incidental for comparison in comparisons], bool)
    trust = np.where(incidental, min(1, 3 / max(incidental.sum(), 1)), 1)
    named = {
        s.field.name
        for s, own in zip(slots, anchor, strict=True)
        if own and not s.field.kind.distinctive
    }
    identifying = np.array([slot.field.kind.distinctive for slot in slots], bool) & ~incidental
    # Branches share a head office's telephone, but not its door.
    places = identifying & (np.array(shared) > 0.5)
    identifying = places if places.any() else identifying
    return Priors(
        Layout(agrees, parents),
        m / m.sum(axis=1, keepdims=True),
        u / u.sum(axis=1, keepdims=True),
        np.array(shared),
        follows.max(axis=1, initial=0),
        trust,
        anchor,
        np.array([comparison.graded for comparison in comparisons], bool),
        np.array([slot.field.name in named and slot.comparison.naming for slot in slots], bool),
        identifying,
        np.array([len(comparison.levels) for comparison in comparisons], np.int64),
    )
