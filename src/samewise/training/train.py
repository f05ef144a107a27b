"""Fitting without labels: block generously on a sample, fit, then block for what was found."""

from dataclasses import dataclass, replace

import numpy as np

from samewise.blocking.keys import Keys
from samewise.blocking.plan import automatic
from samewise.comparing.comparer import Comparer
from samewise.core.arrays import Floats, Indices, Rows
from samewise.core.model import CONTEXTS, Blocking, Cardinality, Chances, Fit, Weights
from samewise.core.pairs import Pairs, Shape, concat
from samewise.fields.records import Records
from samewise.resolving.competition import compete, rank_rivals
from samewise.resolving.constraints import unique_within
from samewise.training import cardinality as cardinalities
from samewise.training import em, rules, screening
from samewise.training.identifiers import settle_by_identifiers
from samewise.training.priors import Priors, expect
from samewise.training.sampling import (
    Sample,
    all_pairs,
    probing_pairs,
    random_pairs,
    sample_records,
)

_MOST_SEARCHES = 3


@dataclass(frozen=True)
class Learned:
    fit: Fit
    blocking: Blocking
    cardinality: Cardinality
    # Whether rivals are ranked by their likeness as whole texts.
    ranked: bool


@dataclass(frozen=True)
class _Trial:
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


def _sampled_keys(keys: Keys, comparer: Comparer, rows: Rows) -> Keys:
    fields = screening.by_promise(comparer)
    names = [name for field in fields for name, key in keys.items() if key.field == field.name]
    return {name: keys[name].take(rows) for name in names[: rules.MOST_KEYS]}


def _try(
    records: Records,
    rows: Rows,
    comparer: Comparer,
    keys: Keys,
    cardinality: Cardinality,
    apart: Indices | None,
) -> _Trial:
    shape, keys = records.shape.of(rows), _sampled_keys(keys, comparer, rows)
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
    outcomes = comparer(concat([pairs, random]).among(rows))
    sample = Sample(shape, pairs, outcomes, stands_for, apart=apart)
    probes = {
        field: comparer(some.among(rows)) for field, some in probing_pairs(keys, shape).items()
    }
    priors = expect(comparer.slots, sample, probes)
    return _Trial(comparer, keys, blocking, sample, priors, em.fit(sample, priors, cardinality))


def _ranked_if_better(trial: _Trial, rows: Rows, cardinality: Cardinality) -> _Trial:
    """Rank rivals by their whole text if the two tables then agree on more links."""
    pairs, estimate = trial.sample.pairs, trial.estimate
    likeness = trial.comparer.likeness(pairs.among(rows))
    if likeness is None:
        return trial
    rivals = trial.sample.rivals
    ranked = compete(rivals, rank_rivals(rivals, estimate.weights, likeness), cardinality, 4)
    if (ranked > 0.9).sum() < (estimate.probabilities > 0.9).sum():
        return trial
    sample = replace(trial.sample, likeness=likeness)
    return replace(trial, sample=sample, estimate=em.fit(sample, trial.priors, cardinality))


def _describe(trial: _Trial) -> tuple[Weights, ...]:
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


def _likely(trial: _Trial, least: float) -> tuple[Pairs, Floats]:
    likely = np.flatnonzero(trial.estimate.probabilities > least)
    return trial.sample.pairs.take(likely), trial.estimate.probabilities[likely]


def train(
    records: Records,
    comparer: Comparer,
    keys: Keys,
    cardinality: Cardinality | None,
    apart: Indices | None = None,
) -> Learned:
    """Learn a model. For a link, a `cardinality` of None is decided from the data."""
    typical = np.flatnonzero(records.typical)
    full = records.shape.of(typical)
    rows = typical[sample_records(full)]
    shape = records.shape.of(rows)
    first: Cardinality = (
        "many-to-many" if full.right is None and apart is None else cardinality or "one-to-one"
    )
    if len(comparer.slots) > screening.MOST_COMPARISONS:
        core = screening.core(comparer)
        matches = _likely(_try(records, rows, core, keys, first, apart), 0.9)[0]
        comparer = screening.telling(
            comparer, core, matches.among(rows), random_pairs(shape, matches).among(rows)
        )
    trial = _try(records, rows, comparer, keys, first, apart)
    if first != "many-to-many":
        trial = _ranked_if_better(trial, rows, first)
    if cardinality is None and full.right is not None:
        only_text = bool(trial.priors.graded.any() and not trial.priors.identifying.any())
        cardinality = cardinalities.decide(trial.sample, trial.estimate, full, only_text=only_text)
        if cardinality != first:
            trial = replace(trial, estimate=em.fit(trial.sample, trial.priors, cardinality))

    trial = replace(
        trial, estimate=settle_by_identifiers(comparer.slots, trial.sample, trial.estimate)
    )
    growth, estimate = full.pairs / max(shape.pairs, 1), trial.estimate
    matches, chances = _likely(trial, 0.1)
    chosen = rules.for_matches(trial.keys, shape, full, matches, chances * growth)
    # Searching is dear, so it stays only where the rules would lose matches.
    lost = chances[~rules.covered(trial.keys, chosen, matches)].sum()
    searches = trial.blocking.searches if lost > 0.002 * chances.sum() or len(chances) < 500 else ()
    fit = Fit(
        _describe(trial),
        estimate.matches * growth,
        float(estimate.near_misses[0] * growth),
        float(estimate.near_misses[1] * growth),
        (full.left, full.right),
        estimate.converged,
        estimate.iterations,
        estimate.boost,
    )
    return Learned(
        fit,
        Blocking(chosen, searches),
        "many-to-many" if full.right is None else cardinality or first,
        trial.sample.likeness is not None,
    )


def reblock(blocking: Blocking, comparer: Comparer, keys: Keys, shape: Shape) -> Blocking:
    """Choose rules for other records than a model was fitted on, from what the kinds expect."""
    rows = sample_records(shape)
    keys = _sampled_keys(keys, comparer, rows)
    return replace(
        blocking, by_user=False, rules=rules.for_any_matches(keys, shape.of(rows), shape)
    )
