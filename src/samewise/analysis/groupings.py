"""The errors to expect of a grouping into entities.

A pair's own probability ignores the records around it. Two sparse records are one entity if each
is surely a third's, and one link between two entities speaks for all of their pairs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samewise.analysis.expectations import Expected, in_proportion, unlinked
from samewise.core.arrays import Bools, Floats, Rows
from samewise.core.pairs import Pairs, ordered, places_in
from samewise.kernels.chains import joining_edges
from samewise.resolving import clusters
from samewise.resolving.assignment import best_for_each


@dataclass(frozen=True)
class Grouped:
    # For each row: its entity, and the record that is compared in its place.
    entities: Rows
    records: Rows
    # Each record's entity.
    homes: Rows
    # The scored pairs of records, in order.
    pairs: Pairs
    chances: Floats
    linked: Bools
    # Gives any pairs' probabilities, and the bits of their worst comparison against them.
    judge: Callable[[Pairs], tuple[Floats, Floats]]
    threshold: float

    @cached_property
    def sizes(self) -> Rows:
        return np.bincount(self.entities)

    @cached_property
    def _packed(self) -> Rows:
        return self.pairs.packed()

    def opinion(self, pairs: Pairs) -> tuple[Floats, Floats]:
        """Probabilities and votes. A scored pair keeps its probability after rivals and labels."""
        chances, against = self.judge(pairs)
        places = places_in(self._packed, pairs.packed())
        chances[places >= 0] = self.chances[places[places >= 0]]
        return chances, clusters.votes(chances, against)


def among(entities: Rows, some: Rows) -> Bools:
    """`np.isin`, in a third of its time."""
    wanted = np.zeros(some.max(initial=0) + 2, bool)
    wanted[some] = True
    return wanted.take(entities, mode="clip")


def _members(entities: Rows, owners: Rows) -> tuple[Rows, Rows, Rows]:
    """The places in `owners` of some ascending entities; and each entity's start and count."""
    places = np.flatnonzero(among(owners, entities))
    places = np.sort(owners[places] << 32 | places) & 0xFFFFFFFF
    starts = np.searchsorted(owners[places], entities)
    return places, starts, np.diff(starts, append=len(places))


def pairs_inside(entities: Rows, ranks: Rows, most: int) -> tuple[Pairs, float]:
    """Pairs of rows, spread evenly over all that share an entity, and how many each stands for.

    `ranks` puts an entity's rows in order.
    """
    sizes = np.bincount(entities)
    shared = np.flatnonzero(sizes > 1)
    counts = sizes[shared] * (sizes[shared] - 1) // 2
    total = int(counts.sum())
    step = max(total / most, 1)
    turns = ((np.arange(min(total, most)) + 0.5) * step).astype(np.int64)
    ends = np.cumsum(counts)
    owners = np.searchsorted(ends, turns, "right")
    turns -= ends[owners] - counts[owners]
    chosen, which = np.unique(shared[owners], return_inverse=True)
    rows, starts, _ = _members(chosen, entities)
    rows = rows[np.argsort(entities[rows] << 32 | ranks[rows], kind="stable")]
    # The turns run through each entity's triangle of pairs, row by row.
    later = ((1 + np.sqrt(1 + 8 * turns)) // 2).astype(np.int64)
    earlier = turns - later * (later - 1) // 2
    return Pairs(rows[starts[which] + earlier], rows[starts[which] + later]), step


def strongest_chains(nodes: int, links: Pairs, chances: Floats, pairs: Pairs) -> Floats:
    """For each pair, the probability of the weakest link in its strongest chain; 0 without one."""
    order = np.argsort(-chances)
    return np.append(chances[order], 0)[joining_edges(nodes, links.take(order), pairs)]


def _chains(grouped: Grouped, pairs: Pairs) -> Floats:
    """`strongest_chains`, on just the links of the pairs' own entities."""
    homes = grouped.homes
    wanted = among(homes, homes[pairs.left])
    some = np.flatnonzero(wanted[grouped.pairs.left] & grouped.linked)
    return strongest_chains(len(homes), grouped.pairs.take(some), grouped.chances[some], pairs)


def scored_pairs(records: Rows, rows: Pairs) -> Pairs:
    """The pairs of records that stand for pairs of rows.

    Identical rows are two neighbouring records: the first copy, and all the later ones.
    """
    one, other = rows.among(records)
    return ordered(one - (one == other), other)


def inside(grouped: Grouped, most: int) -> tuple[Expected, float]:
    """At most `most` linked pairs of rows, and the share that only other records link.

    A pair that merely lacks evidence is as likely as its strongest chain of links. One that
    conflicts keeps its own probability.
    """
    rows, weight = pairs_inside(grouped.entities, grouped.records, most)
    pairs = scored_pairs(grouped.records, rows)
    own, votes = grouped.opinion(pairs)
    chains = np.maximum(_chains(grouped, pairs), own)
    chances = np.where(votes >= 1, own, chains)
    every, strengths = np.ones(pairs.size, bool), np.maximum(chains, grouped.threshold)
    indirect = np.count_nonzero(own < min(grouped.threshold, 0.5)) / max(pairs.size, 1)
    return Expected(*rows, every * weight, chances, every, strengths), indirect


def bridges(grouped: Grouped, pairs: Pairs, chances: Floats, but: Pairs) -> Rows:
    """The place of the likeliest pair between each two entities, unless one of `but` joins them."""

    def spans(some: Pairs) -> Pairs:
        return ordered(grouped.homes[some.left], grouped.homes[some.right])

    if not pairs.size:
        return pairs.left
    ends = spans(pairs)
    best = best_for_each(ends.packed(), chances)
    ends = ends.take(best)
    known = places_in(np.sort(spans(but).packed()), ends.packed()) >= 0
    return best[(ends.left != ends.right) & ~known]


def between(grouped: Grouped, pairs: Pairs, chances: Floats, counts: Floats, most: int) -> Expected:
    """The matches missed between two entities, for at most `most` of the `pairs` that bridge two.

    The probability that they are one is the mean vote by which the resolver kept them apart.
    `counts` are the pairs' sampling weights.
    """
    one, other = grouped.homes[pairs.left], grouped.homes[pairs.right]
    weights = counts * grouped.sizes[one] * grouped.sizes[other]
    chosen, times = in_proportion(weights * chances, most)
    if not len(chosen):
        return unlinked(pairs.take(chosen), times, times, times)
    entities, ends = np.unique([one[chosen], other[chosen]], return_inverse=True)
    members = _members(entities, grouped.homes)
    totals, votes = clusters.opinions(Pairs(*ends.reshape(2, -1)), *members, grouped.opinion)
    means = np.minimum(totals / votes, chances[chosen])
    strengths = np.minimum(means / clusters.LENIENCE, chances[chosen])
    strengths = np.minimum(strengths, np.nextafter(grouped.threshold, 0))
    return unlinked(pairs.take(chosen), weights[chosen] * times, means, strengths)


def missed(grouped: Grouped, refused: Pairs, most: int) -> Expected:
    """The matches missed between entities that a scored pair bridges, and no `refused` one."""
    apart = np.flatnonzero(~grouped.linked & (grouped.chances > 0))
    pairs, chances = grouped.pairs.take(apart), grouped.chances[apart]
    places = bridges(grouped, pairs, chances, refused)
    return between(grouped, pairs.take(places), chances[places], np.ones(len(places)), most)
