"""The stages that `dedupe` and `link` share: prepare, fit, block, compare and score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import log2
from typing import TYPE_CHECKING, Any

import numpy as np

from samewise.blocking.keys import Keys, offered_keys
from samewise.blocking.passes import Among
from samewise.blocking.plan import automatic, by_user
from samewise.blocking.predicates import predicate_keys
from samewise.comparing.comparer import Comparer
from samewise.core.arrays import Floats, Indices
from samewise.core.errors import SamewiseError
from samewise.core.model import Blocking, Cardinality, Model
from samewise.core.pairs import Pairs
from samewise.core.progress import Progress
from samewise.core.protocols import Blocker
from samewise.engines.local import Scored, gathered, score_candidates
from samewise.fields.records import Records
from samewise.jobs.inputs import Input
from samewise.jobs.options import Options
from samewise.jobs.preparing import Prepared, prepare
from samewise.jobs.rules import check_size
from samewise.jobs.saved import load_model
from samewise.scoring.fellegi_sunter import FellegiSunter, probability, scorer
from samewise.training.train import Learned, reblock, train

if TYPE_CHECKING:
    from samewise.resolving.binding import Binding

THRESHOLD = 0.5
# Pairs this unlikely are still kept: they are runners-up, and they take from their rivals.
FAINT = 1e-3


@dataclass(frozen=True)
class Run:
    inputs: Sequence[Input]
    model: Model
    records: Records
    comparer: Comparer
    scorer: FellegiSunter
    scored: Scored
    # Records with the same code may not be in one entity.
    apart: Indices | None
    # What labels and vetoes demand of the result.
    binding: "Binding | None" = None
    # Weighs any pairs, where a learner or rules have taken over from `scorer`.
    weigh: Callable[[Pairs], Floats] | None = None
    # What was learned from labels, for the summary.
    training: dict[str, Any] = field(default_factory=dict)

    def likeness(self, pairs: Pairs) -> Floats | None:
        """What ranks rivals, if the model ranks them."""
        ranked = any(field.joined for field in self.model.fields)
        return self.comparer.likeness(pairs) if ranked else None


def _fitted(
    prepared: Prepared, link: bool, cardinality: Cardinality | None
) -> tuple[Model, Learned]:
    if not prepared.fields and prepared.records.shape.pairs and link:
        raise SamewiseError(
            "The two tables have no column in common to compare. "
            "Pair some with --same LEFT=RIGHT, and check --use and --ignore."
        )
    learned = train(
        prepared.records,
        prepared.comparer,
        prepared.keys,
        cardinality,
        prepared.apart,
        prepared.sample_of,
    )
    kept = {weights.field for weights in learned.fit.weights}
    kept |= {field.name for field in prepared.fields if field.joined and learned.ranked}
    dropped = [
        c
        for field in prepared.fields
        if field.name not in kept and not field.joined
        for c in field.columns
    ]
    model = Model(
        "link" if link else "dedupe",
        tuple(field for field in prepared.fields if field.name in kept),
        learned.fit,
        learned.blocking,
        THRESHOLD,
        learned.cardinality,
        prepared.left_out | dict.fromkeys(dropped, "says little about which records match"),
    )
    return model, learned


def _blocking(model: Model, prepared: Prepared, saved: bool) -> Blocking:
    given, shape = prepared.blocking, prepared.sample_of or prepared.records.shape
    if given.by_user:
        return given
    blocking = replace(model.blocking, later=given.later)
    # Rules that suited a smaller table may be far too loose for this one.
    outgrown = saved and shape.records > 3 * sum(size or 0 for size in model.fit.records)
    if outgrown or blocking.by_user:
        return reblock(
            blocking, prepared.comparer, prepared.keys, prepared.records.shape, prepared.sample_of
        )
    return blocking


def _with_later_pass(run: Run, score: Callable[[list[Blocker]], Scored]) -> Scored:
    first = run.scored
    alone = np.ones(run.records.shape.records, bool)
    alone[np.concatenate(first.pairs.take(probability(first.weights) >= run.model.threshold))] = 0
    rows = np.flatnonzero(alone)
    later = by_user(run.model.blocking.later, run.records, rows)
    return gathered([first, score([Among(blocker, rows) for blocker in later])])


def saved_model(options: Options, job: str) -> Model | None:
    saved = load_model(options.model, job) if options.model else None
    if saved and saved.aliases and not options.aliases:
        raise SamewiseError("The model was fitted with aliases. Give them again with --aliases.")
    return saved


def fit(
    prepared: Prepared, options: Options, saved: Model | None, cardinality: Cardinality | None
) -> tuple[Model, Learned | None]:
    """The saved model or a new one, with the user's options in it."""
    link = prepared.records.shape.right is not None
    if prepared.sample_of is None:
        check_size(prepared.blocking, prepared.records)
    model, learned = (saved, None) if saved else _fitted(prepared, link, cardinality)
    model = replace(
        model,
        blocking=_blocking(model, prepared, saved is not None),
        threshold=options.threshold or model.threshold,
        cardinality=cardinality or model.cardinality,
        aliases=bool(options.aliases),
        unique_within=options.unique_within,
    )
    return model, learned


def rule_keys(blocking: Blocking, records: Records, at_hand: Keys) -> Keys:
    """The keys of the rules that were learned. Only those not `at_hand` are made."""
    rows = np.arange(records.shape.records)
    lacking = {term for rule in blocking.rules for term in rule} - set(at_hand)
    offered = offered_keys(records.fields, len(rows), lacking)
    return {**at_hand, **offered, **predicate_keys(records.fields, rows, lacking)}


def passes_of(blocking: Blocking, records: Records, at_hand: Keys) -> list[Blocker]:
    rows = np.arange(records.shape.records)
    if blocking.by_user:
        return by_user(blocking.rules, records, rows)
    return automatic(blocking, rule_keys(blocking, records, at_hand), records, rows)


def block(model: Model, prepared: Prepared) -> list[Blocker]:
    return passes_of(model.blocking, prepared.records, prepared.keys)


def ready(inputs: Sequence[Input], model: Model, prepared: Prepared) -> Run:
    """A run that has yet to score any pair."""
    comparer = prepared.comparer.only({weights.name for weights in model.fit.weights})
    names, records = [slot.name for slot in comparer.slots], prepared.records
    judge = scorer(model.fit, names, records.population, model.rivalry)
    return Run(inputs, model, records, comparer, judge, gathered([]), prepared.apart)


def compare(run: Run, passes: list[Blocker], progress: Progress, faint: float = FAINT) -> Run:
    def score(blockers: list[Blocker]) -> Scored:
        least = log2(min(faint, run.model.threshold))
        return score_candidates(blockers, run.comparer, run.scorer, least, progress.watcher)

    with progress.stage("compare"):
        done = replace(run, scored=score(passes))
        later = run.model.blocking.later
        return replace(done, scored=_with_later_pass(done, score)) if later else done


def unguided(
    inputs: Sequence[Input],
    options: Options,
    saved: Model | None,
    progress: Progress,
    link: bool,
    cardinality: Cardinality | None,
) -> Run:
    prepared = prepare(inputs, options, saved, progress, link=link)
    with progress.stage("fit"):
        model = fit(prepared, options, saved, cardinality)[0]
    # Keys take as much memory as the records do, so each is let go as soon as it can be.
    terms = {term for rule in model.blocking.rules for term in rule}
    prepared = replace(prepared, keys={n: key for n, key in prepared.keys.items() if n in terms})
    with progress.stage("block"):
        passes = block(model, prepared)
    unscored = ready(inputs, model, prepared)
    del prepared
    return compare(unscored, passes, progress)
