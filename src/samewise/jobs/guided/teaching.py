"""Learning a model from answers: its blocking rules, its cardinality and its scorer."""

from collections.abc import Sequence
from dataclasses import replace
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


def taught(
    inputs: Sequence[Input],
    prepared: Prepared,
    fitted: tuple[Model, Learned],
    answers: Answers,
    guidance: Guidance,
    cardinality: Cardinality | None,
    progress: Progress,
) -> pipeline.Run:
    (model, learned), records = fitted, prepared.records
    figures: dict[str, Any] = {}
    if not model.blocking.by_user and records.shape.pairs > FEW_PAIRS:
        with progress.stage("block"):
            blocking, figures["blocking_rules"] = learn_blocking(
                learned, records, prepared.keys, answers
            )
            model = replace(model, blocking=replace(blocking, later=model.blocking.later))
    rivalry = cardinality or loosened(model.cardinality, answers.yes, _REPEATS_FOR_EM)
    with progress.stage("train"):
        unlabelled = model
        model = replace(model, cardinality=rivalry, fit=refit(learned, answers, rivalry))

    recipe, name = named_recipe(guidance.method), choosing.EM
    if guidance.method != "em":
        run = scored(inputs, model, prepared, progress, faintest(bool(guidance.features)))
        with progress.stage("train"):
            features = features_of(run, guidance.features)
            examples = choosing.examples_of(run, answers, features)
            if recipe is None:
                contest = choosing.Contest(
                    run, answers, examples, learned.fit, lambda some: refit(learned, some, rivalry)
                )
                winner, verdicts = choosing.choose(contest, guidance)
                figures["cross_validation"] = [verdict.figures() for verdict in verdicts]
                if guidance.method == "tuned" and examples.scarce:
                    figures["notes"] = [
                        f"Trees are tried only with {choosing.ENOUGH} labels of each kind or more."
                    ]
                recipe, name = winner.recipe, winner.name
    if recipe is None:
        model = model if name == choosing.EM else unlabelled
        run = scored(inputs, model, prepared, progress, pipeline.FAINT)
        return replace(run, training=figures | {"scorer": name})

    with progress.stage("train"):
        found = examples.fit(recipe)
        shares = importances(found.predict, examples.x, examples.matches)
        figures["importance"] = {
            examples.names[place]: round(float(shares[place]), 4)
            for place in np.argsort(-shares, kind="stable")
        }
        learner = found.learner and replace(
            found.learner, written=bool(guidance.features), rivalry=rivalry
        )
        model = replace(
            model,
            method=recipe.method,
            learner=learner,
            cardinality=cardinality or loosened(rivalry, answers.yes, _REPEATS_FOR_LEARNER),
        )
        run = overruled(run, features, examples.names, found.predict)
    return replace(run, model=model, training=figures | {"scorer": recipe.name})
