"""A run with labels, rules or vetoes: learn from them, and note what they demand."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samewise.comparing.conditions import any_holds
from samewise.comparing.syntax import parse
from samewise.core.arrays import Rows
from samewise.core.errors import SamewiseError
from samewise.core.model import Cardinality, Model
from samewise.core.pairs import concat, places_in
from samewise.core.progress import Progress
from samewise.engines.local import Scored, gathered
from samewise.jobs import pipeline
from samewise.jobs.guided import answering, columns, teaching
from samewise.jobs.guided.evidence import features_of, overruled
from samewise.jobs.guided.ruling import ruled
from samewise.jobs.inputs import Input
from samewise.jobs.labels import Labels, read_labels
from samewise.jobs.options import Guidance, Options
from samewise.jobs.preparing import Prepared, prepare
from samewise.resolving.answers import YES, Answers
from samewise.resolving.binding import CERTAIN, Binding
from samewise.scoring.learned import predictor
from samewise.training.train import Learned
from samewise.training.trial import likely_matches

# A list of matches is complete if it has this share of those that are plain without labels.
_COMPLETE = 0.9
_OF_A_LIST = {
    True: "The list of matches was taken as complete: other pairs taught what is no match, and a "
    "listed row gets no other partner.",
    False: "The list lacks plain matches, so other pairs were taken as unknown.",
}
_NO_ANSWERS = (
    "A classifier needs matches to learn from. Give some with --labels or --train-on, "
    "or make labels with `samewise label`."
)


def _checked(guidance: Guidance, saved: Model | None) -> Guidance:
    """The guidance with a saved model's conditions in it, unless the two are at odds."""
    if saved is None:
        if guidance.method == "rules" and not guidance.rules:
            raise SamewiseError("--method rules needs a condition, as in --rule 'equal(ssn)'.")
        if guidance.classifies and not guidance.teaches:
            raise SamewiseError(_NO_ANSWERS)
        return guidance
    trains = guidance.train_on or guidance.features or guidance.rules
    if trains or guidance.method not in ("auto", saved.method):
        raise SamewiseError(
            "A saved model already says how pairs are scored. Leave out --method, --rule, "
            "--feature and --train-on, or leave out --model."
        )
    written = saved.learner.features if saved.learner and saved.learner.written else ()
    vetoes = tuple(dict.fromkeys(saved.vetoes + guidance.vetoes))
    return Guidance("auto", guidance.labels, None, saved.rules, vetoes, written)


def _is_complete(answers: Answers, learned: Learned) -> bool:
    plain = likely_matches(learned.trial, 0.9)[0].among(learned.rows)
    return bool(answers.yes.size and (answers.of(plain) == YES).sum() >= _COMPLETE * plain.size)


def _closing(answers: Answers, records: Rows | slice) -> Answers:
    """The answers, where these records have no matches but the known ones."""
    closed = np.zeros_like(answers.closed)
    closed[records] = 2
    return replace(answers, closed=closed)


def _applied(
    inputs: Sequence[Input], model: Model, prepared: Prepared, progress: Progress
) -> pipeline.Run:
    if not (learner := model.learner):
        return teaching.scored(inputs, model, prepared, progress, pipeline.FAINT)
    run = teaching.scored(inputs, model, prepared, progress, teaching.faintest(learner.written))
    with progress.stage("compare"):
        features = features_of(run, learner.features if learner.written else ())
        return overruled(run, features, learner.features, predictor(learner))


def _bound(run: pipeline.Run, answers: Answers, vetoes: tuple[str, ...]) -> pipeline.Run:
    """The run with its demands, and with every yes among its pairs though blocking missed it."""
    scored, records, vetoed = run.scored, run.records, None
    if vetoes:
        conditions = [parse(text) for text in vetoes]
        vetoed = any_holds(conditions, columns.read_columns(records), records.shape)
    missed = answers.yes.take(places_in(scored.pairs.packed(), answers.yes.packed()) < 0)
    return replace(
        run,
        model=replace(run.model, vetoes=vetoes),
        scored=gathered([scored, Scored(missed, np.full(missed.size, CERTAIN), 0)]),
        binding=Binding(answers, vetoed),
    )


def guided(
    inputs: Sequence[Input],
    options: Options,
    saved: Model | None,
    progress: Progress,
    link: bool,
    cardinality: Cardinality | None,
) -> pipeline.Run:
    guidance = _checked(options.guidance, saved)
    teaching.named_recipe(guidance.method)
    conditions = [parse(text) for text in guidance.rules + guidance.vetoes + guidance.features]
    labels = Labels(concat([]), np.zeros(0, bool), complete=False)
    if guidance.labels is not None:
        labels = read_labels(guidance.labels, *inputs, link=link)
    extras = columns.extras_for(inputs, options, conditions, np.concatenate(labels.pairs))
    identifiers = columns.identifier_columns(inputs, options)
    options = columns.without(identifiers, options)
    if saved and saved.rules:
        # Rules need no fields, but their blocking may, and finds them anew.
        given = tuple(map("+".join, saved.blocking.rules))
        options = replace(options, block=options.block or given)
        cardinality, saved = cardinality or saved.cardinality, None
    prepared = prepare(inputs, options, saved, progress, link=link, extras=extras)
    records, notes = prepared.records, []
    # The answers bind the result. The lessons, which may be more, only train the model.
    answers = lessons = answering.on_records(labels, records)
    answering.check(answers, inputs, records, cardinality, prepared.apart)
    if identifiers:
        codes = columns.identifier_codes(identifiers, records)
        lessons = answering.with_identifier(answers, codes, records)

    if guidance.rules:
        rules = conditions[: len(guidance.rules)]
        run = ruled(inputs, prepared, options, rules, cardinality, progress)
    else:
        with progress.stage("fit"):
            model, learned = pipeline.fit(prepared, options, saved, cardinality)
        if learned and labels.complete:
            complete = _is_complete(answers, learned)
            notes.append(_OF_A_LIST[complete])
            if complete:
                lessons = _closing(lessons, slice(None))
                answers = _closing(answers, np.concatenate(answers.yes))
        any_answer = bool(lessons.yes.size or lessons.no.size)
        if learned and guidance.classifies and not any_answer:
            raise SamewiseError(_NO_ANSWERS)
        # With nothing to compare, all that answers could teach is to link at random.
        if learned and any_answer and (model.fit.weights or guidance.classifies):
            fitted = model, learned
            run = teaching.taught(
                inputs, prepared, fitted, lessons, guidance, cardinality, progress
            )
        else:
            run = _applied(inputs, model, prepared, progress)
    counts = {"labels": {"matches": lessons.yes.size, "others": lessons.no.size}}
    training = (counts if guidance.teaches else {}) | run.training
    training["notes"] = [*notes, *run.training.get("notes", ())]
    return _bound(replace(run, training=training), answers, guidance.vetoes)
