"""Learning a model from answers: its blocking rules, its cardinality and its scorer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from samewise.blocking.plan import FEW_PAIRS
from samewise.core.model import Cardinality, Model
from samewise.core.progress import Progress
from samewise.jobs import pipeline
from samewise.jobs.guided import choosing
from samewise.jobs.guided.answering import loosened
from samewise.jobs.guided.evidence import OPEN_ODDS, features_of, overruled
from samewise.jobs.inputs import Input
from samewise.jobs.options import Guidance
from samewise.jobs.preparing import Prepared
from samewise.resolving.answers import Answers
from samewise.training import recipes
from samewise.training.covering import learn_blocking
from samewise.training.features import OPINION, Features
from samewise.training.train import Learned, refit
from samewise.training.validation import importances

# The share of yeses that must repeat a record before the cardinality is loosened. A learner has
# seen second partners and can tell them; the label-free model leans on having none.
_REPEATS_FOR_LEARNER, _REPEATS_FOR_EM = 0.05, 0.3


def named_recipe(method: Any) -> recipes.Recipe | None:
    """The recipe that a method stands for, once it is known that it can be run."""
    if not isinstance(method, str):
        recipes.require("sklearn", "A classifier")
        return recipes.own(method)
    if method in ("forest", "boosted", "tuned"):
        recipes.require("imblearn" if method == "tuned" else "sklearn", f"The method {method!r}")
    return next((recipe for recipe in recipes.PLAIN if recipe.name == method), None)


def scored(
    inputs: Sequence[Input], model: Model, prepared: Prepared, progress: Progress, faint: float
) -> pipeline.Run:
    with progress.stage("block"):
        passes = pipeline.block(model, prepared)
    return pipeline.compare(pipeline.ready(inputs, model, prepared), passes, progress, faint)


def faintest(written: bool) -> float:
    """The least label-free odds of a pair that a learner is asked about."""
    return 1e-300 if written else OPEN_ODDS


def _notes(guidance: Guidance, examples: choosing.Examples, winner: choosing.Verdict) -> list[str]:
    notes = []
    if guidance.method == "tuned" and examples.scarce:
        notes.append(f"Trees are tried only with {choosing.ENOUGH} labels of each kind or more.")
    if guidance.features and winner.recipe is None:
        notes.append(
            "The --feature expressions did no better than the built-in comparisons, which were "
            "kept. To use them all the same, name a --method, such as forest."
        )
    return notes


def _with_classifier(
    run: pipeline.Run, recipe: recipes.Recipe, examples: choosing.Examples, features: Features
) -> pipeline.Run:
    found = examples.fit(recipe)
    shares = importances(found.predict, examples.x, examples.matches)
    importance = {
        examples.names[place]: round(float(shares[place]), 4)
        for place in np.argsort(-shares, kind="stable")
    }
    learner = found.learner and replace(
        found.learner, written=OPINION not in examples.names, rivalry=run.model.cardinality
    )
    return replace(
        overruled(run, features, examples.names, found.predict),
        model=replace(run.model, method=recipe.method, learner=learner),
        training={"importance": importance, "scorer": recipe.name},
    )


def taught(
    inputs: Sequence[Input],
    prepared: Prepared,
    fitted: tuple[Model, Learned],
    answers: Answers,
    guidance: Guidance,
    cardinality: Cardinality | None,
    progress: Progress,
) -> pipeline.Run:
    (unlabelled, learned), records = fitted, prepared.records
    figures: dict[str, Any] = {}
    if not unlabelled.blocking.by_user and records.shape.pairs > FEW_PAIRS:
        with progress.stage("block"):
            rules, figures["blocking_rules"] = learn_blocking(
                learned, records, prepared.keys, answers
            )
        unlabelled = replace(unlabelled, blocking=replace(rules, later=unlabelled.blocking.later))
    rivalry = cardinality or loosened(unlabelled.cardinality, answers.yes, _REPEATS_FOR_EM)
    refitted = partial(refit, learned, cardinality=rivalry)
    with progress.stage("train"):
        model = replace(unlabelled, cardinality=rivalry, fit=refitted(answers))

    def without_classifier(name: str) -> pipeline.Run:
        chosen = model if name == choosing.EM else unlabelled
        run = scored(inputs, chosen, prepared, progress, pipeline.FAINT)
        return replace(run, training=figures | {"scorer": name})

    if guidance.method == choosing.EM:
        return without_classifier(choosing.EM)
    run = scored(inputs, model, prepared, progress, faintest(bool(guidance.features)))
    with progress.stage("train"):
        features = features_of(run, guidance.features)
        examples = choosing.examples_of(run, answers, features)
        if (recipe := named_recipe(guidance.method)) is None:
            contest = choosing.Contest(run, answers, examples, learned.fit, refitted)
            winner, verdicts = choosing.choose(contest, guidance)
            figures["cross_validation"] = [verdict.figures() for verdict in verdicts]
            figures["notes"], recipe = _notes(guidance, examples, winner), winner.recipe
    if recipe is None:
        return without_classifier(winner.name)
    with progress.stage("train"):
        run = _with_classifier(run, recipe, examples, features)
    loosest = cardinality or loosened(rivalry, answers.yes, _REPEATS_FOR_LEARNER)
    return replace(
        run, model=replace(run.model, cardinality=loosest), training=figures | run.training
    )
