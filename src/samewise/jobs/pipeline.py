"""The stages that `dedupe` and `link` share: prepare, fit, block, compare and score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log2

from samewise.blocking import custom
from samewise.blocking.plan import blockers
from samewise.comparing.comparer import Comparer
from samewise.core.errors import SamewiseError
from samewise.core.model import Blocking, Cardinality, Model
from samewise.core.progress import Progress
from samewise.core.protocols import Blocker
from samewise.engines.local import Scored, score_candidates
from samewise.fields.records import Records
from samewise.jobs.inputs import Input, load
from samewise.jobs.options import Options
from samewise.jobs.preparing import Prepared, prepare
from samewise.jobs.saved import load_model
from samewise.scoring.fellegi_sunter import FellegiSunter, scorer
from samewise.tables import TableLike
from samewise.training.train import reblock, train

_THRESHOLD = 0.5
# Pairs this unlikely are still kept: they are runners-up, and they take from their rivals.
_FAINT = 1e-3


@dataclass(frozen=True)
class Run:
    inputs: list[Input]
    model: Model
    records: Records
    comparer: Comparer
    scorer: FellegiSunter
    scored: Scored


def _fitted(prepared: Prepared, link: bool, cardinality: Cardinality | None) -> Model:
    if not prepared.fields and prepared.records.shape.pairs and link:
        raise SamewiseError(
            "The two tables have no column in common to compare. "
            "Pair some with --same LEFT=RIGHT, and check --use and --ignore."
        )
    learned = train(prepared.records, prepared.comparer, prepared.keys, cardinality)
    kept = {weights.field for weights in learned.fit.weights}
    kept |= {field.name for field in prepared.fields if field.joined and learned.ranked}
    dropped = [
        c
        for field in prepared.fields
        if field.name not in kept and not field.joined
        for c in field.columns
    ]
    return Model(
        "link" if link else "dedupe",
        tuple(field for field in prepared.fields if field.name in kept),
        learned.fit,
        learned.blocking,
        _THRESHOLD,
        learned.cardinality,
        prepared.left_out | dict.fromkeys(dropped, "says little about which records match"),
    )


def _blocked(model: Model, prepared: Prepared, saved: bool) -> tuple[Blocking, list[Blocker]]:
    records = prepared.records
    if prepared.rules:
        blocking = Blocking(prepared.rules, by_user=True)
        return blocking, blockers(blocking, custom.rule_keys(records), records)
    blocking = model.blocking
    # Rules that suited a smaller table may be far too loose for this one.
    if saved and records.shape.records > 3 * sum(size or 0 for size in model.fit.records):
        blocking = reblock(blocking, prepared.comparer, prepared.keys, records.shape)
    return blocking, blockers(blocking, prepared.keys, records)


def run(
    tables: Sequence[TableLike],
    options: Options,
    progress: Progress,
    *,
    link: bool = False,
    cardinality: Cardinality | None = None,
) -> Run:
    saved = load_model(options.model, "link" if link else "dedupe") if options.model else None
    with progress.stage("read"):
        inputs = load(tables, options)
    prepared = prepare(inputs, options, saved, progress, link=link)
    custom.check_size(prepared.rules, prepared.records)
    with progress.stage("fit"):
        model = saved or _fitted(prepared, link, cardinality)
    with progress.stage("block"):
        blocking, passes = _blocked(model, prepared, saved is not None)
    model = replace(
        model,
        blocking=blocking,
        threshold=options.threshold or model.threshold,
        cardinality=cardinality or model.cardinality,
    )
    records = prepared.records
    comparer = prepared.comparer.only({weights.name for weights in model.fit.weights})
    del prepared
    with progress.stage("compare"):
        names = [slot.name for slot in comparer.slots]
        judge = scorer(model.fit, names, records.shape, model.cardinality)
        least = log2(min(_FAINT, model.threshold))
        scored = score_candidates(passes, comparer, judge, least, progress.watcher)
    return Run(inputs, model, records, comparer, judge, scored)
