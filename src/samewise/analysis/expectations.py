"""The errors that a model expects of its own result, held as a weighted sample of pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from samewise.analysis.accuracy import Accuracy, by_row
from samewise.analysis.curves import Curve, curve
from samewise.core.arrays import Array, Bools, Floats, Rows
from samewise.core.model import Cardinality
from samewise.core.pairs import Pairs
from samewise.resolving.assignment import assign
from samewise.resolving.competition import single_sides

# The curve is not followed below this threshold.
_LOWEST = 0.01


@dataclass(frozen=True)
class Expected:
    """A weighted sample of the linked pairs and of the other pairs that may be matches."""

    left: Rows
    right: Rows
    # How many pairs each stands for, and how likely it is to be a match.
    weights: Floats
    chances: Floats
    linked: Bools
    # The highest threshold at which it would be linked; 0 if at none.
    strengths: Floats

    @property
    def accuracy(self) -> Accuracy:
        matches = self.weights * self.chances
        right, found = (float(counts.sum(where=self.linked)) for counts in (matches, self.weights))
        return Accuracy(right, found, right + float(matches.sum(where=~self.linked)))

    @property
    def curve(self) -> Curve:
        return curve(self.strengths, self.chances, self.weights)

    def by_row(self, rows: int) -> Floats:
        pairs = Pairs(self.left, self.right)
        return by_row(pairs, self.linked, self.chances, rows, self.weights)

    def among(self, rows: Rows) -> "Expected":
        return replace(self, left=rows[self.left], right=rows[self.right])


@dataclass(frozen=True)
class Forecast:
    """The errors expected of a whole result, with diagnostics of the estimate."""

    # Its pairs are of rows.
    expected: Expected
    # The matches that blocking missed; None where that is not looked into.
    unseen: float | None = None
    # The share of the linked pairs that are unlikely by themselves.
    indirect: float = 0.0
    # The share of the links that the search for missed matches found again.
    recaptured: float = 1.0


def together(parts: Sequence[Expected]) -> Expected:
    return Expected(
        *(np.concatenate([getattr(part, one.name) for part in parts]) for one in fields(Expected))
    )


def unlinked(pairs: Pairs, weights: Floats, chances: Floats, strengths: Floats) -> Expected:
    return Expected(*pairs, weights, chances, np.zeros(pairs.size, bool), strengths)


def in_proportion(sizes: Array, most: int) -> tuple[Rows, Floats]:
    """A systematic sample of at most `most` items in proportion to size, and their weights."""
    if len(sizes) <= most:
        return np.arange(len(sizes)), np.ones(len(sizes))
    ends = np.cumsum(sizes)
    step = ends[-1] / most
    chosen = np.flatnonzero(np.diff(np.floor(ends / max(step, 1e-300) + 0.5), prepend=0))
    return chosen, np.maximum(step / sizes[chosen], 1)


def of_pairing(pairs: Pairs, chances: Floats, linked: Bools, cardinality: Cardinality) -> Expected:
    """The scored pairs of a link. A lower threshold adds only pairs whose records are free."""
    taken = np.zeros(pairs.right.max(initial=0) + 1, bool)
    for side in single_sides(cardinality):
        taken[pairs[side][linked]] = True
    open_ = np.flatnonzero(~linked & (chances >= _LOWEST))
    open_ = open_[~taken[pairs.left[open_]] & ~taken[pairs.right[open_]]]
    next_ = open_[assign(pairs.take(open_), chances[open_], cardinality)]
    strengths = chances * linked
    strengths[next_] = chances[next_]
    return Expected(*pairs, np.ones(pairs.size), chances, linked, strengths)
