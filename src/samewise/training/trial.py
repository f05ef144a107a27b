"""One fit on sampled records, with rules generous enough to find nearly all their matches."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from samewise.blocking.keys import KeyCodes, Keys, pairs_agreeing
from samewise.blocking.plan import automatic
from samewise.comparing.comparer import Comparer, Slot
from samewise.core.arrays import Floats, Indices, Rows
from samewise.core.model import CONTEXTS, Blocking, Cardinality, Chances, Weights
from samewise.core.pairs import Pairs, Shape, concat
from samewise.fields.records import Records
from samewise.resolving.competition import compete, rank_rivals
from samewise.resolving.constraints import unique_within
from samewise.training import em, rules, screening
from samewise.training.priors import Priors, expect
from samewise.training.sampling import (
    Sample,
    all_pairs,
    probing_pairs,
    random_pairs,
)

_MOST_SEARCHES = 3


@dataclass(frozen=True)
class Trial:
    """One fit on the sampled records."""

    comparer: Comparer
    keys: Keys
    blocking: Blocking
    sample: Sample
    priors: Priors
    estimate: em.Estimate


def _searches(comparer: Comparer, records: int) -> tuple[str, ...]:
    fields = [field for field in screening.by_promise(comparer) if field.kind.search]
    filled = [
        field.name for field in fields if field.filled(field.kind.search or "") > 0.3 * records
    ]
    return tuple(filled[:_MOST_SEARCHES])


def sampled_keys(keys: Keys, comparer: Comparer, rows: Rows) -> Keys:
    fields = screening.by_promise(comparer, rows)
    names = [name for field in fields for name, key in keys.items() if key.field == field.name]
    sampled = ((name, keys[name].take(rows)) for name in names)
    filled = ((name, key) for name, key in sampled if key.codes.max(initial=-1) >= 0)
    return dict(islice(filled, rules.MOST_KEYS))


def _equal(slot: Slot, rows: Rows, shape: Shape) -> int:
    """For an anchor, the pairs of these records that have the very same value."""
    if not slot.comparison.anchor:
        return 0
    parts = (slot.field.parts[part].take(rows) for part in slot.comparison.parts)
    return pairs_agreeing([KeyCodes(part.codes[None], slot.name) for part in parts], shape)


def attempt(
    records: Records,
    rows: Rows,
    comparer: Comparer,
    keys: Keys,
    cardinality: Cardinality,
    apart: Indices | None,
) -> Trial:
    shape, keys = records.shape.of(rows), sampled_keys(keys, comparer, rows)
    blocking = Blocking(rules.for_training(keys, shape), _searches(comparer, records.shape.records))
    pairs = all_pairs(automatic(blocking, keys, records, rows))
    random = random_pairs(shape, pairs)
    stands_for = (shape.pairs - pairs.size) / max(random.size, 1)
    if apart is not None:
        # One source writes alike throughout, so its own pairs would mislead about the others.
        apart = apart[rows]
        pairs, random = (
            x.take(~unique_within(apart).forbids(len(rows), x)) for x in (pairs, random)
        )
    equal = (
        0.0
        if apart is not None
        else np.array([_equal(s, rows, shape) for s in comparer.slots], float)
    )
    outcomes = comparer(concat([pairs, random]).among(rows))
    sample = Sample(shape, pairs, outcomes, stands_for, apart=apart, equal=equal)
    probes = {
        field: comparer(some.among(rows)) for field, some in probing_pairs(keys, shape).items()
    }
    priors = expect(comparer.slots, sample, probes)
    return Trial(comparer, keys, blocking, sample, priors, em.fit(sample, priors, cardinality))


def ranked_if_better(trial: Trial, rows: Rows, cardinality: Cardinality) -> Trial:
    """Rank rivals by their whole text if the two tables then agree on more links."""
    pairs, estimate = trial.sample.pairs, trial.estimate
    likeness = trial.comparer.likeness(pairs.among(rows))
    if likeness is None:
        return trial
    rivals = trial.sample.rivals
    weights = rank_rivals(rivals, estimate.weights, likeness, cardinality)
    ranked = compete(rivals, weights, cardinality, 4)
    if (ranked > 0.9).sum() < (estimate.probabilities > 0.9).sum():
        return trial
    sample = replace(trial.sample, likeness=likeness)
    return replace(trial, sample=sample, estimate=em.fit(sample, trial.priors, cardinality))


def describe(trial: Trial) -> tuple[Weights, ...]:
    slots, described = trial.comparer.slots, []
    for slot, chances, parents in zip(
        slots, trial.estimate.chances, trial.priors.layout.parents, strict=True
    ):
        levels = slot.comparison.levels
        by_context = {
            context: Chances(*map(tuple, table[: len(levels)].T.tolist()))
            for context, table in zip(CONTEXTS, chances if parents else chances[:1], strict=False)
        }
        described.append(
            Weights(
                slot.field.name,
                slot.comparison.name,
                tuple(level.name for level in levels),
                tuple(level.says for level in levels),
                by_context,
                tuple(slots[parent].name for parent in parents),
            )
        )
    return tuple(described)


def likely_matches(trial: Trial, least: float) -> tuple[Pairs, Floats]:
    likely = np.flatnonzero(trial.estimate.probabilities > least)
    return trial.sample.pairs.take(likely), trial.estimate.probabilities[likely]
