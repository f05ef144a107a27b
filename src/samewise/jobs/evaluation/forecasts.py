"""The errors that the model of a deduplication or a link expects."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from samewise.analysis import groupings
from samewise.analysis.expectations import Expected, Forecast, of_pairing, together, unlinked
from samewise.analysis.groupings import Grouped
from samewise.analysis.recapture import Recapture, recapture
from samewise.core.arrays import Bools, Floats, Indices, Rows
from samewise.core.pairs import Pairs, concat
from samewise.core.threads import in_parallel
from samewise.jobs.grouping import judge
from samewise.jobs.pipeline import FAINT, Run
from samewise.jobs.trace import Decided
from samewise.resolving.competition import compete, single_sides
from samewise.scoring.fellegi_sunter import probability

# Values that more records than this share, on average, are not worth searching by.
_USUAL_CROWD = 50


def _keys(run: Run) -> list[Indices]:
    """The codes to search by. After a user's rules, which may miss much, also the texts' keys."""
    records, keys = run.records.shape.records, []
    for field in dict.fromkeys(slot.field.name for slot in run.comparer.slots):
        (cleaned,) = (one for one in run.records.fields if one.name == field)
        keys += [c.codes for c in cleaned.parts.values() if len(c.values) * _USUAL_CROWD > records]
        if run.model.blocking.by_user and cleaned.kind.search:
            keys += [key.codes(cleaned.parts) for key in cleaned.kind.keys]
    return [codes.reshape(-1, records) for codes in keys]


def _second_search(run: Run, linked: Bools) -> tuple[Recapture, Floats]:
    """The pairs that blocking missed and that could matter, with their match weights."""
    shape = run.records.shape
    if run.scored.candidates >= shape.pairs or not (keys := _keys(run)):
        return Recapture(concat([]), 1, float(run.scored.candidates >= shape.pairs)), np.empty(0)
    found = recapture(keys, shape, run.scored.pairs, linked)
    weights = run.scorer.weigh(run.comparer(found.pairs))
    if run.binding:
        weights = run.binding.weights(found.pairs, weights)
    kept = probability(weights) >= FAINT
    return replace(found, pairs=found.pairs.take(kept)), weights[kept]


def _sampling_weights(found: Recapture, records: Rows) -> Floats:
    """The inverse of the chance of finding a pair, if probing any of `records` would show it."""
    return 1 / (1 - (1 - found.probed) ** records) / found.rate


def of_link(run: Run, decided: Decided) -> Forecast:
    chances, linked = np.asarray(decided.chances), decided.linked
    pairs, cardinality = run.scored.pairs, run.model.cardinality
    found, weights = _second_search(run, linked)
    new = compete(found.pairs, weights, cardinality)
    for side in single_sides(cardinality):
        taken = np.bincount(pairs[side], chances, run.records.shape.records)
        new *= (1 - taken[found.pairs[side]]).clip(0)
    unseen = unlinked(found.pairs, _sampling_weights(found, np.full(len(new), 2)), new, 0 * new)
    expected = together([of_pairing(pairs, chances, linked, cardinality), unseen])
    return Forecast(expected.among(run.records.rows), unseen.accuracy.true, recaptured=found.rate)


def _unseen(run: Run, grouped: Grouped, refused: Pairs, most: int) -> tuple[Expected, float]:
    """The matches between entities that no scored pair bridges, and the recapture rate."""
    found, weights = _second_search(run, grouped.linked)
    chances = probability(weights)
    touched = groupings.among(grouped.homes, grouped.homes[found.pairs.left])
    apart = grouped.pairs.take(np.flatnonzero(~grouped.linked))
    known = concat([refused, apart.take(touched[apart.left] | touched[apart.right])])
    places = groupings.bridges(grouped, found.pairs, chances, known)
    pairs = found.pairs.take(places)
    sizes = sum(grouped.sizes[grouped.homes[ends]] for ends in pairs)
    counts = _sampling_weights(found, np.asarray(sizes))
    unseen = groupings.between(grouped, pairs, chances[places], counts, most)
    return replace(unseen, strengths=0 * unseen.strengths), found.rate


def of_dedupe(run: Run, decided: Decided, entities: Rows, most: int) -> Forecast:
    """From at most `most` linked pairs, and a quarter as many pairs of entities."""
    rows = run.records.rows
    grouped = Grouped(
        entities,
        run.records.records,
        entities[rows],
        run.scored.pairs,
        np.asarray(decided.chances),
        decided.linked,
        partial(judge, run),
        run.model.threshold,
    )
    refused = run.binding.answers.no if run.binding else concat([])
    parts: list[Callable[[], Any]] = [
        partial(_unseen, run, grouped, refused, most // 4),
        partial(groupings.missed, grouped, refused, most // 4),
        partial(groupings.inside, grouped, most),
    ]
    (unseen, recaptured), missed, (links, indirect) = in_parallel(lambda part: part(), parts)
    expected = together([links, missed.among(rows), unseen.among(rows)])
    return Forecast(expected, unseen.accuracy.true, indirect, recaptured)
