"""Fitting a model without labels: block generously on a sample, fit, then block for what it found."""

from dataclasses import dataclass, replace

import numpy as np

from samewise.blocking.keys import Keys
from samewise.blocking.plan import blockers
from samewise.comparing.comparer import Comparer
from samewise.core.model import CONTEXTS, Blocking, Cardinality, Chances, Fit, Weights
from samewise.core.pairs import Pairs, Shape, concat
from samewise.core.arrays import Rows
from samewise.fields.records import Records
from samewise.training import cardinality as cardinalities
from samewise.training import em, rules
from samewise.training.priors import Priors, expect
from samewise.training.sampling import all_pairs, random_pairs, sample_records
from samewise.core.tune import T

_MOST_SEARCHES = 3


@dataclass(frozen=True)
class Learned:
    fit: Fit
    blocking: Blocking
    cardinality: Cardinality


def budget(shape: Shape) -> float:
    """The most pairs that automatic blocking makes."""
    return T("b0", 300_000) + T("b1", 8) * shape.records


def _searches(records: Records) -> tuple[str, ...]:
    fields = [field for field in records.fields if field.kind.search]
    fields = [f for f in fields if f.filled(f.kind.search or "") > 0.3 * records.shape.records]
    fields.sort(key=lambda field: not any(c.anchor for c in field.kind.comparisons))
    return tuple(field.name for field in fields[:_MOST_SEARCHES])


def _describe(estimate: em.Estimate, comparer: Comparer, priors: Priors) -> tuple[Weights, ...]:
    described = []
    for slot, chances, parents in zip(
        comparer.slots, estimate.chances, priors.layout.parents, strict=True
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
                tuple(level.agrees for level in levels),
                by_context,
                tuple(comparer.slots[parent].name for parent in parents),
            )
        )
    return tuple(described)


def train(
    records: Records, comparer: Comparer, keys: Keys, cardinality: Cardinality | None
) -> Learned:
    rows = sample_records(records.shape)
    shape, full = records.shape.of(rows), records.shape
    keys = {name: key.take(rows) for name, key in list(keys.items())[: rules.MOST_KEYS]}
    imagined = rules.imagine(keys, shape.records)
    generous = rules.cover(
        keys,
        shape,
        shape,
        imagined,
        T("gb", 150_000) + T("gb1", 1) * shape.records,
        T("gprice", 1e4),
    )
    trial = Blocking(tuple(generous), _searches(records))
    pairs = all_pairs(blockers(trial, keys, records, rows))
    random = random_pairs(shape, pairs)
    both = concat([pairs, random])
    outcomes = comparer(Pairs(rows[both.left], rows[both.right]))
    sample = em.Sample(shape, pairs, outcomes, (shape.pairs - pairs.size) / max(random.size, 1))
    priors = expect(comparer.slots, outcomes[:, pairs.size :])

    first: Cardinality = "many-to-many" if full.right is None else cardinality or "one-to-one"
    estimate = em.fit(sample, priors, first)
    if cardinality is None and full.right is not None:
        kept = (shape.left / max(full.left, 1), (shape.right or 0) / max(full.right, 1))
        cardinality = cardinalities.decide(pairs, estimate.weights, estimate.probabilities, kept)
        if cardinality != first:
            estimate = em.fit(sample, priors, cardinality)

    growth = full.pairs / max(shape.pairs, 1)
    likely = np.flatnonzero(estimate.probabilities > 0.1)
    found = rules.observe(keys, pairs.take(likely), estimate.probabilities[likely] * growth)
    imagined = rules.imagine(keys, T("imag", 0.02) * estimate.matches * growth + 20 * growth)
    examples = rules.Examples(*map(np.concatenate, zip(found, imagined, strict=True)))
    chosen = rules.cover(keys, shape, full, examples, budget(full), _price(full))
    fit = Fit(
        _describe(estimate, comparer, priors),
        estimate.matches * growth,
        *(estimate.near_misses * growth).tolist(),
        (full.left, full.right),
        estimate.converged,
        estimate.iterations,
    )
    return Learned(fit, replace(trial, rules=tuple(chosen)), cardinality or first)


def _price(shape: Shape) -> float:
    """The most pairs worth comparing to find one more match. Small jobs can afford to be thorough."""
    return T("price", 200) + 1e8 / max(shape.records, 1)


def reblock(blocking: Blocking, keys: Keys, shape: Shape) -> Blocking:
    """Choose rules for other records than a model was fitted on, from what the kinds expect."""
    rows = sample_records(shape)
    keys = {name: key.take(rows) for name, key in list(keys.items())[: rules.MOST_KEYS]}
    imagined = rules.imagine(keys, shape.records)
    chosen = rules.cover(keys, shape.of(rows), shape, imagined, budget(shape), _price(shape))
    return replace(blocking, rules=tuple(chosen))
