"""What the kinds expect of the comparisons, before any pair is looked at."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samewise.comparing.comparer import Slot
from samewise.core.arrays import Bools, Floats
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
    sizes: tuple[int, ...]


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


def expect(slots: Sequence[Slot]) -> Priors:
    comparisons = [slot.comparison for slot in slots]
    m, u = np.zeros((2, len(slots), LEVELS))
    agrees = np.zeros((len(slots), LEVELS), bool)
    for row, comparison in enumerate(comparisons):
        for place, level in enumerate(comparison.levels):
            m[row, place], u[row, place], agrees[row, place] = level.m, level.u, level.agrees
    parents = tuple(_parents(slot, slots) for slot in slots)
    follows = [
        max((slot.comparison.follows[slots[p].comparison.name] for p in places), default=0)
        for slot, places in zip(slots, parents, strict=True)
    ]
    anchor = np.array(_anchors(slots), bool)
    shared = [
        0.3 if c.anchor and not own else c.shared
        for c, own in zip(comparisons, anchor, strict=True)
    ]
    # The more columns of no known meaning there are, the less any one is likely to identify.
    incidental = np.array([comparison.incidental for comparison in comparisons], bool)
    trust = np.where(incidental, min(1, 3 / max(incidental.sum(), 1)), 1)
    return Priors(
        Layout(agrees, parents),
        m / m.sum(axis=1, keepdims=True),
        u / u.sum(axis=1, keepdims=True),
        np.array(shared),
        np.array(follows),
        trust,
        anchor,
        np.array([comparison.graded for comparison in comparisons], bool),
        tuple(len(comparison.levels) for comparison in comparisons),
    )
