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

_COUNTED = ("identifier", "email", "phone")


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
    graded: Bools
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


def expect(slots: Sequence[Slot], sample: Sample, probes: Mapping[str, Outcomes]) -> Priors:
    comparisons = [slot.comparison for slot in slots]
    m, u = np.zeros((2, len(slots), LEVELS))
    says = np.full((len(slots), LEVELS), ALONE)
    for row, comparison in enumerate(comparisons):
        for place, level in enumerate(comparison.levels):
            m[row, place], u[row, place] = level.m, level.u
            says[row, place] = CONTEXTS.index(level.says)
        if comparison.name in ("category", "city", "region"):
            # Values that hardly repeat are no labels from a short list.
            column = slots[row].field.parts["value"]
            u[row, :1] *= 0.02 if 2 * len(column.values) > (column.codes >= 0).sum() else 1
        if comparison.wordy:
            values = slots[row].field.parts[comparison.parts[0]].values
            spaces = values.head(2000).str.count_matches(" ").to_numpy().mean()
            wordy = m[row, : len(comparison.wordy)]
            wordy += np.clip((spaces - 2) / 4, 0, 1) * (comparison.wordy - wordy)

    def said(outcomes: Outcomes) -> Array:
        return np.take_along_axis(says.astype(np.uint8), outcomes // RARITIES, axis=1)

    candidates, random = np.split(said(sample.outcomes), [sample.pairs.size], axis=1)
    anchor, naming = find_anchors(slots, sample.pairs, candidates == AGREEING)
    follows = find_parents(slots, anchor, random, {name: said(o) for name, o in probes.items()})

    for row in np.flatnonzero(naming).tolist():
        if comparisons[row].incidental:
            m[row, len(comparisons[row].levels) - 1] *= 0.05
        if slots[row].field.kind.name in _COUNTED:
            # Codes are handed out in order, so with no name to go by, one digit makes another.
            m[row, 1:] *= 0.02
            u[row, 1 : len(comparisons[row].levels) - 1] = 0.01

    def each(quality: Callable[[Comparison], object]) -> Array:
        return np.array([quality(comparison) for comparison in comparisons], float)

    # Somebody else's name, such as a director's, is something that neighbours may share.
    shared = np.where(each(lambda c: c.anchor) > anchor, 0.3, each(lambda c: c.shared))
    # The more columns of no known meaning there are, the less any one is likely to identify.
    incidental = each(lambda c: c.incidental) > 0
    identifying = np.array([slot.identifying for slot in slots], bool) & ~naming
    # Namesakes keep different company.
    if not identifying.any() and not (naming & (each(lambda c: c.graded) > 0)).any():
        identifying = each(lambda c: c.name == "list") > 0
    # Branches share a head office's telephone, but not its door.
    places = identifying & (shared > 0.5)
    one_field = len({slot.field.name for slot in slots}) == 1
    return Priors(
        Layout(says, tuple(tuple(np.flatnonzero(row).tolist()) for row in follows)),
        m=m / m.sum(axis=1, keepdims=True),
        u=u / u.sum(axis=1, keepdims=True),
        shared=shared,
        follows=follows.max(axis=1, initial=0),
        trust=np.where(incidental, min(1, 3 / max(incidental.sum(), 1)), 1),
        anchor=anchor,
        marks=find_marks(slots, naming),
        incidental=incidental,
        graded=each(lambda c: c.graded) > 0,
        naming=naming,
        identifying=places | (identifying & anchor) if places.any() else identifying,
        single=naming.sum() < 2
        and (one_field or bool((naming | follows[:, naming].any(axis=1)).all() and naming.any())),
        sizes=each(lambda c: len(c.levels)).astype(np.int64),
    )
