"""What the kinds expect of the comparisons, before any pair is looked at."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from samewise.comparing.comparer import Slot
from samewise.core.arrays import Array, Bools, Floats, Rows
from samewise.core.model import CONTEXTS
from samewise.core.protocols import RARITIES, Outcomes
from samewise.fields.kind import Comparison
from samewise.scoring.fellegi_sunter import AGREEING, ALONE, LEVELS, Layout
from samewise.training.anchors import find_anchors, find_marks
from samewise.training.dependence import find_parents
from samewise.training.sampling import Sample

# How often an age fits a stranger's date of birth.
_PARTIAL_BY_CHANCE = 0.04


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
    # What sets the members of a family of things apart: a model number, a year.
    marks: Bools
    incidental: Bools
    # As in `Comparison`.
    graded: Bools
    lasting: Bools
    only_against: Bools
    # What lookalikes must agree on, and what they agree on only by chance.
    naming: Bools
    identifying: Bools
    sizes: Rows
    # Whether there is only one thing to compare, and what follows from it.
    single: bool

    @property
    def near_misses(self) -> Bools:
        """Whether neighbours, and lookalikes, can be told from matches by these comparisons."""
        neighbours = self.anchor.any() and (self.shared[~self.anchor] >= 0.1).any()
        lookalikes = self.naming.any() and (
            self.identifying.any() or self.graded[self.naming].any()
        )
        return np.array([neighbours, lookalikes])


def _partial_pairs(slot: Slot) -> float:
    """The greatest share of the matches in which a partial value could meet a whole one."""
    parts = slot.field.parts
    known = np.count_nonzero(np.logical_or.reduce([part.codes >= 0 for part in parts.values()]))
    whole = np.count_nonzero(parts[slot.comparison.parts[-1]].codes >= 0)
    # In quarters, so that a sample of the records gives what all of them do.
    return min(round(8 * (known - whole) / known) / 4, 1) if whole else 0


def _chances(slot: Slot, naming: bool) -> Floats:
    """The kind's `m` and `u` for a comparison's levels, suited to the column at hand."""
    comparison = slot.comparison
    column, last = slot.field.parts[comparison.parts[0]], len(comparison.levels) - 1
    chances = np.zeros((2, LEVELS))
    m, u = chances[:, : last + 1]
    m[:], u[:] = zip(*((level.m, level.u) for level in comparison.levels), strict=True)
    if comparison.labels and 2 * len(column.values) > (column.codes >= 0).sum():
        # Values that hardly repeat are no labels from a short list.
        u[0] *= 0.02
    if comparison.wordy:
        spaces = column.values.head(2000).str.count_matches(" ").to_numpy().mean()
        m += np.clip((spaces - 2) / 4, 0, 1) * (comparison.wordy - m)
    if comparison.partial is not None:
        share = _partial_pairs(slot)
        m[comparison.partial] += share * m[0]
        u[comparison.partial] += share * _PARTIAL_BY_CHANCE
        m[0] *= 1 - 0.9 * share
    if naming and comparison.incidental:
        m[last] *= 0.05
    if naming and comparison.serial:
        # With no name to go by, one digit makes another code.
        m[1:] *= 0.02
        u[1:last] = 0.01
    return chances / chances.sum(axis=1, keepdims=True)


def _contexts(slots: Sequence[Slot]) -> Array:
    """The context that each level of each comparison gives to those that follow it."""
    says = np.full((len(slots), LEVELS), ALONE)
    for row, slot in zip(says, slots, strict=True):
        levels = slot.comparison.levels
        row[: len(levels)] = [CONTEXTS.index(level.says) for level in levels]
    return says


def _each(slots: Sequence[Slot], quality: Callable[[Comparison], bool]) -> Bools:
    return np.array([quality(slot.comparison) for slot in slots], bool)


def _identifying(slots: Sequence[Slot], naming: Bools, anchor: Bools, shared: Floats) -> Bools:
    """What lookalikes agree on only by chance."""
    found = np.array([slot.identifying for slot in slots], bool) & ~naming
    if not found.any() and not _each(slots, lambda c: c.graded)[naming].any():
        found = _each(slots, lambda c: c.company)
    # Branches share a head office's telephone, but not its door.
    places = found & (shared > 0.5)
    return places | (found & anchor) if places.any() else found


def _single(slots: Sequence[Slot], naming: Bools, follows: Floats) -> bool:
    one_field = len({slot.field.name for slot in slots}) == 1
    all_follow = naming.any() and (naming | follows[:, naming].any(axis=1)).all()
    return bool(naming.sum() < 2 and (one_field or all_follow))


def expect(slots: Sequence[Slot], sample: Sample, probes: Mapping[str, Outcomes]) -> Priors:
    says = _contexts(slots)

    def said(outcomes: Outcomes) -> Array:
        return np.take_along_axis(says.astype(np.uint8), outcomes // RARITIES, axis=1)

    candidates, random = np.split(said(sample.outcomes), [sample.pairs.size], axis=1)
    anchor, naming = find_anchors(slots, sample.pairs, candidates == AGREEING)
    follows = find_parents(slots, anchor, random, {name: said(o) for name, o in probes.items()})
    chances = np.reshape(list(map(_chances, slots, naming)), (len(slots), 2, LEVELS))
    shared = np.array([slot.comparison.shared for slot in slots], float)
    # Somebody else's name, such as a director's, is something that neighbours may share.
    shared[_each(slots, lambda c: c.anchor) & ~anchor] = 0.3
    incidental = _each(slots, lambda c: c.incidental)
    return Priors(
        Layout(says, tuple(tuple(np.flatnonzero(row).tolist()) for row in follows)),
        m=chances[:, 0],
        u=chances[:, 1],
        shared=shared,
        follows=follows.max(axis=1, initial=0),
        # The more columns of no known meaning there are, the less any one is likely to identify.
        trust=np.where(incidental, min(1, 3 / max(incidental.sum(), 1)), 1),
        anchor=anchor,
        marks=find_marks(slots, naming),
        incidental=incidental,
        graded=_each(slots, lambda c: c.graded),
        lasting=_each(slots, lambda c: c.lasting),
        only_against=_each(slots, lambda c: c.only_against),
        naming=naming,
        identifying=_identifying(slots, naming, anchor, shared),
        single=_single(slots, naming, follows),
        sizes=np.array([len(slot.comparison.levels) for slot in slots], np.int64),
    )
