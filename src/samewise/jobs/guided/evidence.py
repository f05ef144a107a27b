"""A run's features, and its pairs weighed anew by a learner."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samewise.comparing.conditions import measures
from samewise.comparing.syntax import parse
from samewise.core.arrays import Floats
from samewise.core.pairs import Pairs, places_in
from samewise.core.threads import batches, in_parallel
from samewise.jobs.guided.columns import read_columns
from samewise.jobs.pairing import among_rivals
from samewise.jobs.pipeline import Run
from samewise.scoring.learned import Predict, bits
from samewise.training import features as f

# A learner may overrule the label-free model on pairs that it gave at least these odds.
OPEN_ODDS = 2.0**-16
_MOST_BITS = 20


def opinions(run: Run, pairs: Pairs, weights: Floats) -> Floats:
    """The log odds of pairs with these weights, once rivals have competed."""
    if run.records.shape.right is None:
        return weights.clip(-_MOST_BITS, _MOST_BITS)
    return bits(among_rivals(run, pairs, weights, run.model.rivalry))


def plain_weights(run: Run, pairs: Pairs) -> Floats:
    return run.scorer.weigh(run.comparer(pairs))


def features_of(run: Run, written: Sequence[str] = ()) -> f.Features:
    if written:
        return measures([parse(text) for text in written], read_columns(run.records))
    scored, shape = run.scored, run.records.shape
    packed = scored.pairs.packed()
    settled = np.append(opinions(run, scored.pairs, scored.weights), -_MOST_BITS)

    def of_model(pairs: Pairs) -> dict[str, Floats]:
        outcomes = run.comparer(pairs)
        weights, parts = run.scorer.weigh(outcomes), run.scorer.explain(outcomes)
        if shape.right is None:
            opinion = opinions(run, pairs, weights)
        else:
            opinion = settled[places_in(packed, pairs.packed())]
        found = {slot.name: row for slot, row in zip(run.comparer.slots, parts, strict=True)}
        found = {f.OPINION: opinion, f.WEIGHT: weights} | found
        return {name: row.clip(-2 * _MOST_BITS, 2 * _MOST_BITS) for name, row in found.items()}

    kept = {field.name for field in run.model.fields if not field.joined}
    fields = [field for field in run.records.fields if field.name in kept]
    features = f.united([of_model, f.similarities(fields, shape.records)])
    return features if shape.right is None else f.with_leads(features, scored.pairs, shape.records)


def overruled(run: Run, features: f.Features, names: Sequence[str], predict: Predict) -> Run:
    """The run with a learner's weights, wherever the label-free model left any doubt."""
    # A user's own features owe nothing to that model, so neither does their verdict.
    floor = np.log2(OPEN_ODDS) if f.OPINION in names else -np.inf

    def weigh(pairs: Pairs) -> Floats:
        weights = plain_weights(run, pairs)
        some = pairs.take(weights >= floor)
        if some.size:
            weights[weights >= floor] = predict(f.matrix(features(some), names, some.size))
        return weights

    pairs = run.scored.pairs
    weights = np.concatenate(in_parallel(lambda b: weigh(pairs.take(b)), batches(pairs.size)))
    return replace(run, scored=replace(run.scored, weights=weights), weigh=weigh)
