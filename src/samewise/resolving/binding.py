"""Holding a result to labels and vetoes: a yes is always together, and a no never."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from samewise.core.arrays import Bools, Floats, Indices, Rows
from samewise.core.model import Cardinality
from samewise.core.pairs import Pairs, concat, ordered, places_in
from samewise.core.threads import batches
from samewise.kernels.graphs import connect
from samewise.kernels.ranges import within_groups
from samewise.resolving.answers import NO, UNSURE, YES, Answers
from samewise.resolving.assignment import best_for_each
from samewise.resolving.competition import single_sides
from samewise.resolving.constraints import between, together, unique_within

# The match weight of a pair that is certain, one way or the other.
CERTAIN = 300.0
# An entity of at most this many records follows a single yes as a whole.
_SMALL = 3


def merged(entities: Rows, yes: Pairs) -> Rows:
    """The entities after the merges that the yeses vouch for.

    Between two large entities that takes two: one may be a slip, or be about a stray record.
    """
    sizes, spans = np.bincount(entities), ordered(entities[yes.left], entities[yes.right])
    _, same, counts = np.unique(spans.packed(), return_inverse=True, return_counts=True)
    sure = (counts[same] > 1) | (np.minimum(sizes[spans.left], sizes[spans.right]) <= _SMALL)
    return connect(len(sizes), *spans.take(sure))[0][entities]


@dataclass(frozen=True)
class Binding:
    answers: Answers
    vetoed: Callable[[Pairs], Bools] | None = None

    def refuses(self, pairs: Pairs) -> Bools:
        said = self.answers.of(pairs)
        return (said == NO) | ((said == UNSURE) & (self.vetoed(pairs) if self.vetoed else False))

    def weights(self, pairs: Pairs, weights: Floats) -> Floats:
        weights = np.where(self.answers.of(pairs) == YES, CERTAIN, weights)
        return np.where(self.refuses(pairs), -CERTAIN, weights)

    def after_vetoes(self, pairs: Pairs, weights: Floats) -> Floats:
        return np.where(self.vetoed(pairs), -CERTAIN, weights) if self.vetoed else weights

    def displaced(self, pairs: Pairs, cardinality: Cardinality) -> Bools:
        """The pairs with a record that has its one partner already, their own included."""
        taken = np.zeros(len(self.answers.closed), bool)
        for side in single_sides(cardinality):
            taken[self.answers.yes[side]] = True
        return taken[pairs.left] | taken[pairs.right]

    def said_yes(self, pairs: Pairs) -> Bools:
        return places_in(np.sort(self.answers.yes.packed()), pairs.packed()) >= 0

    def chained(self, links: Pairs) -> Bools:
        """Which links, taken in turn, would complete a chain between the ends of a no."""
        yes, no = self.answers.yes, self.answers.no
        return between(no).close(len(self.answers.closed), concat([yes, links]))[1][yes.size :]

    def _refused_within(self, entities: Rows) -> Pairs:
        members, sizes = np.argsort(entities, kind="stable"), np.bincount(entities)
        inside, found = within_groups(sizes[sizes > 0]), []
        for batch in batches(inside.size, 1 << 20):
            pairs = Pairs(*(members[places] for places in inside.expand(batch)))
            found.append(pairs.take(self.refuses(pairs)))
        return concat(found)

    def _suspect(self, links: Pairs, entities: Rows) -> Bools:
        """The links of the less connected end of each no that falls inside an entity.

        Followed last, they cost the entity that record. Followed early, they could halve it.
        """
        no = self.answers.no.take(entities[self.answers.no.left] == entities[self.answers.no.right])
        degrees = np.bincount(np.concatenate(links), minlength=len(entities))
        suspect = np.zeros(len(entities), bool)
        for own, other in (no, no[::-1]):
            suspect[own[degrees[own] < degrees[other]]] = True
        return suspect[links.left] | suspect[links.right]

    def entities(self, found: Rows, links: Pairs, apart: Indices | None) -> Rows:
        """Carry out the yeses, and part entities at their weakest `links` where they must."""
        records, yes = len(found), self.answers.yes
        found = merged(found, yes)
        # Where a yes still spans two entities, its records move to the largest among theirs.
        chains, sizes = self.answers.entities, np.bincount(found)[found]
        homes = np.zeros(records, np.int64)
        homes[np.unique(chains)] = found[best_for_each(chains, 1.0 * sizes)]
        found = homes[chains]
        inside = links.take(found[links.left] == found[links.right])
        inside = inside.take(np.argsort(self._suspect(inside, found), kind="stable"))
        # An entity that only its mean holds together has no link to follow.
        firsts = np.unique(found, return_index=True, return_inverse=True)
        edges = concat([yes, inside, Pairs(firsts[1][firsts[2]], np.arange(records))])
        refused = [self.answers.no]
        if self.vetoed or self.answers.closed.any():
            refused.append(self._refused_within(connect(records, *edges)[0]))
        constraints = [between(concat(refused)), *([] if apart is None else [unique_within(apart)])]
        return together(constraints).close(records, edges)[0]
