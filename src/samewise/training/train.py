"""Fitting without labels: block generously on a sample, fit, then block for what was found."""

from dataclasses import dataclass, replace

import numpy as np

from samewise.blocking.keys import Keys
from samewise.comparing.comparer import Comparer
from samewise.core.arrays import Indices, Rows
from samewise.core.model import Blocking, Cardinality, Fit
from samewise.core.pairs import Shape, places_in
from samewise.fields.records import Records
from samewise.resolving.answers import Answers
from samewise.training import cardinality as cardinalities
from samewise.training import em, rules, screening
from samewise.training.anchors import worth_comparing
from samewise.training.identifiers import settle_by_identifiers
from samewise.training.sampling import (
    random_pairs,
    sample_records,
)
from samewise.training.trial import (
    Trial,
    attempt,
    describe,
    likely_matches,
    ranked_if_better,
    sampled_keys,
)


@dataclass(frozen=True)
class Learned:
    fit: Fit
    blocking: Blocking
    cardinality: Cardinality
    # Whether rivals are ranked by their likeness as whole texts.
    ranked: bool
    # The fit as it was made, on these records, and how many pairs each of theirs stands for.
    trial: Trial
    rows: Rows
    growth: float


def _settled(trial: Trial) -> Trial:
    slots = trial.comparer.slots
    return replace(
        trial, estimate=settle_by_identifiers(slots, trial.keys, trial.sample, trial.estimate)
    )


def _fit(trial: Trial, full: Shape, growth: float) -> Fit:
    estimate = trial.estimate
    return Fit(
        describe(trial),
        estimate.matches * growth,
        float(estimate.near_misses[0] * growth),
        float(estimate.near_misses[1] * growth),
        (full.left, full.right),
        estimate.converged,
        estimate.iterations,
        estimate.boost,
    )


def train(
    records: Records,
    comparer: Comparer,
    keys: Keys,
    cardinality: Cardinality | None,
    apart: Indices | None = None,
    sample_of: Shape | None = None,
) -> Learned:
    """Learn a model. For a link, a `cardinality` of None is decided from the data."""
    typical = np.flatnonzero(records.typical)
    full = sample_of or records.shape.of(typical)
    rows = typical if sample_of else typical[sample_records(full)]
    shape = records.shape.of(rows)
    first: Cardinality = (
        "many-to-many" if full.right is None and apart is None else cardinality or "one-to-one"
    )
    comparer = comparer.only(worth_comparing(comparer.slots))
    if len(comparer.slots) > screening.MOST_COMPARISONS:
        core = screening.core(comparer)
        matches = likely_matches(attempt(records, rows, core, keys, first, apart), 0.9)[0]
        comparer = screening.telling(
            comparer, core, matches.among(rows), random_pairs(shape, matches).among(rows)
        )
    trial = unranked = attempt(records, rows, comparer, keys, first, apart)
    if first != "many-to-many":
        trial = ranked_if_better(trial, rows, first)
    # Where relatives look alike, a second partner is no sign that a table repeats anybody.
    if (
        cardinality is None
        and full.right is not None
        and not cardinalities.relatives_alike(comparer.slots)
    ):
        cardinality = cardinalities.decide(unranked, full)
        if cardinality != first:
            trial = replace(trial, estimate=em.fit(trial.sample, trial.priors, cardinality))

    trial, growth = _settled(trial), full.pairs / max(shape.pairs, 1)
    matches, chances = likely_matches(trial, 0.1)
    chosen = rules.for_matches(trial.keys, shape, full, matches, chances * growth)
    # Searching is dear, so it stays only where the rules would lose matches.
    lost = chances[~rules.covered(trial.keys, chosen, matches)].sum()
    searches = trial.blocking.searches if lost > 0.002 * chances.sum() or len(chances) < 500 else ()
    return Learned(
        _fit(trial, full, growth),
        Blocking(chosen, searches),
        "many-to-many" if full.right is None else cardinality or first,
        trial.sample.likeness is not None,
        trial,
        rows,
        growth,
    )


def refit(learned: Learned, answers: Answers, cardinality: Cardinality) -> Fit:
    """Fit again, with each answered pair held in its class."""
    trial, sampled = learned.trial, learned.trial.sample.pairs.among(learned.rows)
    beyond = answers.yes.take(places_in(sampled.packed(), answers.yes.packed()) < 0)
    sample = replace(trial.sample, known=answers.of(sampled), beyond=trial.comparer(beyond))
    estimate = em.fit(sample, trial.priors, cardinality if sample.apart is None else "one-to-one")
    trial = _settled(replace(trial, sample=sample, estimate=estimate))
    return _fit(trial, Shape(*learned.fit.records), learned.growth)


def reblock(
    blocking: Blocking, comparer: Comparer, keys: Keys, shape: Shape, sample_of: Shape | None
) -> Blocking:
    """Choose rules for other records than a model was fitted on, from what the kinds expect."""
    rows = np.arange(shape.records) if sample_of else sample_records(shape)
    keys = sampled_keys(keys, comparer, rows)
    return replace(
        blocking,
        by_user=False,
        rules=rules.for_any_matches(keys, shape.of(rows), sample_of or shape),
    )
