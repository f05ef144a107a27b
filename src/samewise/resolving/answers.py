"""What is known for certain about pairs of records, and all that follows from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samewise.core.arrays import Array, Bools, Rows
from samewise.core.pairs import Pairs, ordered, places_in
from samewise.kernels.graphs import connect

YES, NO, UNSURE = 1, 0, -1


@dataclass(frozen=True)
class Answers:
    yes: Pairs
    no: Pairs
    # For each record: 2 if all of its matches are known, 1 if those with other such records are.
    closed: Array

    @cached_property
    def entities(self) -> Rows:
        """The records that a chain of yeses joins, named by the first."""
        return connect(len(self.closed), *self.yes)[0]

    def of(self, pairs: Pairs) -> Array:
        one, other = self.entities[pairs.left], self.entities[pairs.right]
        apart = np.sort(ordered(*(self.entities[ends] for ends in self.no)).packed())
        no: Bools = places_in(apart, ordered(one, other).packed()) >= 0
        no |= self.closed[pairs.left] + self.closed[pairs.right] >= 2
        return np.where(one == other, YES, np.where(no, NO, UNSURE))

    def without(self, hidden: Bools) -> "Answers":
        """What is left when nothing is known of some records."""
        yes, no = (p.take(~hidden[p.left] & ~hidden[p.right]) for p in (self.yes, self.no))
        # Not even a partner that is wholly known closes a pair with these.
        return Answers(yes, no, np.where(hidden, np.int8(-2), self.closed))


def answered(records: int, pairs: Pairs, matches: Bools) -> Answers:
    return Answers(pairs.take(matches), pairs.take(~matches), np.zeros(records, np.int8))
