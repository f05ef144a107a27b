"""From a span's scored pairs to its people: one-to-one between filings, and then closure."""

from dataclasses import dataclass

import numpy as np

from samewise.core.arrays import Bools, Floats, Rows
from samewise.core.pairs import Pairs, concat
from samewise.jobs.labels import Labels
from samewise.jobs.panel.boards import Boards
from samewise.jobs.panel.judging import Judged, places
from samewise.resolving import constraints
from samewise.resolving.assignment import first_come
from samewise.resolving.clusters import weakest_links

# Two rivals for one partner cannot be told apart if their weights are closer than this.
_TOSS_UP = 1.01
# Rivals share their probability, so one this likely casts doubt even if it is not linked.
_RIVAL = 0.2


@dataclass(frozen=True)
class People:
    # For each record of the span: its person, named by a record, and that person's weakest link.
    entities: Rows
    weakest: Floats
    namesakes: Bools
    links: int
    rejected: int


def _local(pairs: Pairs, span: slice) -> Pairs:
    return Pairs(pairs.left - span.start, pairs.right - span.start)


def _namesakes(boards: Boards, pairs: Pairs, weights: Floats, ends: Pairs) -> Rows:
    """The records of pairs that are about as good as the best for one of their places."""
    at, both = np.concatenate(ends), np.tile(np.arange(pairs.size), 2)
    contested = np.bincount(at)[at] > 1
    at, both = at[contested], both[contested]
    best = np.full(at.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, at, weights[both])
    close = weights[both] > best[at] - _TOSS_UP
    at, both = at[close], both[close]
    tied = pairs.take(both[np.bincount(at)[at] > 1])
    return np.concatenate(tied.take(boards.current[tied.left] & boards.current[tied.right]))


def resolve(
    boards: Boards, span: slice, judged: Judged, cut: float, labels: Labels | None
) -> People:
    """Link the pairs whose strength reaches `cut`, after those that labels say are matches."""
    size, current = span.stop - span.start, boards.current[span]
    rules = [
        constraints.unique_within(boards.filings[span]),
        constraints.all_equal(boards.parts["suffix"].codes[span]),
    ]
    bound = concat([])
    if labels:
        inside = (labels.pairs.left >= span.start) & (labels.pairs.left < span.stop)
        bound = _local(labels.pairs.take(inside & labels.matches), span)
        rules.append(constraints.between(_local(labels.pairs.take(inside & ~labels.matches), span)))
    rule = constraints.together(rules)

    some = np.flatnonzero(judged.strengths >= (cut if judged.additive else min(cut, _RIVAL)))
    some = some[~rule.forbids(size, _local(judged.pairs.take(some), span))]
    pairs, strengths = judged.pairs.take(some), judged.strengths[some]
    ends = places(boards, span, pairs)
    namesakes = np.zeros(size, bool)
    namesakes[_namesakes(boards, pairs, judged.weights[some], ends) - span.start] = True

    # Of equally strong links, that between nearer years goes first.
    apart = np.abs(boards.years[pairs.left] - boards.years[pairs.right]).astype(np.int16)
    order = np.lexsort((apart, -strengths.astype(np.float32)))
    order = order[strengths[order] >= cut]
    order = order[first_come(ends.take(order))]
    links = concat([bound, _local(pairs.take(order), span)])
    strengths = np.append(np.ones(bound.size), strengths[order])

    # Superseded records find their person afterwards, and can make no two people one.
    late = ~(current[links.left] & current[links.right])
    entities, refused = rule.close(size, links.take(~late))
    if late.any():
        settled = constraints.all_equal(np.where(current, entities, -1))
        order = np.append(np.flatnonzero(~late)[~refused], np.flatnonzero(late))
        entities = constraints.together([rule, settled]).close(size, links.take(order))[0]
    return People(
        entities + span.start,
        np.full(size, np.nan) if judged.additive else _weakest(entities, links, strengths),
        namesakes,
        int((~refused).sum()),
        int(refused.sum()),
    )


def _weakest(entities: Rows, links: Pairs, strengths: Floats) -> Floats:
    weakest = np.full(len(entities), np.nan)
    np.fmin.at(weakest, entities, weakest_links(entities, links, strengths))
    return weakest[entities]
