"""The ways to fit a classifier to labelled pairs, and to keep it as plain numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from math import log
from typing import Any

import numpy as np

from samewise.core.arrays import Bools, Floats
from samewise.core.errors import SamewiseError
from samewise.core.extras import how_to_install
from samewise.core.model import Learner, Method, Tree
from samewise.scoring.learned import Predict, bits, predictor
from samewise.training.features import OPINION
from samewise.training.regression import newton

# How far a regression may stray from the label-free model: in bits, and as a factor on its odds.
_SPREAD_OF_PRIOR, _SPREAD_OF_OPINION = 1.5, 0.25
# Condensing asks a classifier about each non-match in turn, so it starts from a sample of them.
_MOST_TO_CONDENSE = 500
_MOST_FOR_A_TREE = 3000


@dataclass(frozen=True)
class Fitted:
    predict: Predict
    # None for a classifier that cannot be written as numbers.
    learner: Learner | None


@dataclass(frozen=True)
class Recipe:
    name: str
    method: Method
    # Takes the features' names, their rows, the labels and the settings.
    fitter: Callable[..., Fitted]
    settings: Mapping[str, float] = field(default_factory=dict)
    # Changes to the settings that tuning tries.
    grid: tuple[Mapping[str, float], ...] = ()
    # Forests and samplers empty Python's warning filters while they work, and two would collide.
    threads: int | None = None

    def fit(self, names: Sequence[str], x: Floats, y: Bools) -> Fitted:
        return self.fitter(tuple(names), x, y, **self.settings)

    def variants(self) -> list["Recipe"]:
        return [replace(self, settings={**self.settings, **change}) for change in self.grid]


def installed(module: str) -> bool:
    return find_spec(module) is not None


def require(module: str, needed_by: str) -> None:
    if not installed(module):
        raise SamewiseError(f"{needed_by} needs the extra `learn`. {how_to_install('learn')}")


def _logistic(names: tuple[str, ...], x: Floats, y: Bools, spread: float) -> Fitted:
    """Regress with a penalty on leaving the label-free model, so that few labels do no harm."""
    opinion = np.array([name == OPINION for name in names])
    x = x.astype(np.float64)
    seen = x if len(x) else np.zeros((1, len(names)))
    centre = np.where(opinion, 0, seen.mean(axis=0))
    spreads = np.where(opinion, _SPREAD_OF_OPINION, spread / seen.std(axis=0).clip(0.2))
    spreads = np.append(_SPREAD_OF_PRIOR, spreads) * (1 if opinion.any() else 10)
    rows = np.column_stack([np.ones(len(y)), x - centre])
    found = newton(rows, 1.0 * y, np.ones(len(y)), np.append(0.0, opinion), spreads).round(8)
    intercept = round(float(found[0] - found[1:] @ centre), 8)
    learner = Learner(names, intercept, tuple(found[1:].tolist()))
    return Fitted(predictor(learner), learner)


def _tree(tree: Any, leaves: Floats) -> Tree:
    leaf = tree.children_left < 0
    numbers = np.where(leaf, leaves.round(6), tree.threshold)
    columns = np.where(leaf, -1, tree.feature), numbers, tree.children_left, tree.children_right
    return Tree(*(tuple(column.tolist()) for column in columns))


def _as_numbers(names: tuple[str, ...], model: Any, x: Floats) -> Learner | None:
    from sklearn import ensemble, linear_model, tree

    if steps := getattr(model, "steps", None):
        # A sampler acts only while fitting.
        sampling = all(hasattr(step, "fit_resample") for _, step in steps[:-1])
        return _as_numbers(names, steps[-1][1], x) if sampling else None
    forests = ensemble.RandomForestClassifier | ensemble.ExtraTreesClassifier
    if isinstance(model, forests | tree.DecisionTreeClassifier):
        trees = [one.tree_ for one in getattr(model, "estimators_", [model])]
        shares = (_tree(one, one.value[:, 0, 1] / one.value[:, 0].sum(axis=1)) for one in trees)
        return Learner(names, trees=tuple(shares), voting=True)
    if isinstance(model, linear_model.LogisticRegression):
        slopes = tuple((model.coef_[0] / log(2)).tolist())
        return Learner(names, float(model.intercept_[0]) / log(2), slopes)
    boosted = isinstance(model, ensemble.GradientBoostingClassifier)
    if boosted and model.loss == "log_loss" and model.init is None:
        rate, trees = model.learning_rate / log(2), [one.tree_ for one in model.estimators_[:, 0]]
        learner = Learner(names, trees=tuple(_tree(t, t.value[:, 0, 0] * rate) for t in trees))
        start = model.decision_function(x[:1]) / log(2) - predictor(learner)(x[:1])
        return replace(learner, intercept=round(float(start[0]), 6))
    return None


def _fitted(names: tuple[str, ...], model: Any, x: Floats, y: Bools) -> Fitted:
    model.fit(x, y.astype(np.int64))
    if learner := _as_numbers(names, model, x):
        return Fitted(predictor(learner), learner)
    if hasattr(model, "predict_proba"):
        return Fitted(lambda rows: bits(model.predict_proba(rows)[:, 1]), None)
    return Fitted(lambda rows: model.decision_function(rows) / log(2), None)


def _forest(
    names: tuple[str, ...], x: Floats, y: Bools, depth: int, leaf: int, balanced: bool = False
) -> Fitted:
    from sklearn.ensemble import RandomForestClassifier

    model = RandomForestClassifier(
        60,
        max_depth=depth,
        min_samples_leaf=leaf,
        max_samples=min(len(y), _MOST_FOR_A_TREE),
        class_weight="balanced" if balanced else None,
        random_state=0,
    )
    return _fitted(names, model, x, y)


def _boosted(names: tuple[str, ...], x: Floats, y: Bools, depth: int, trees: int) -> Fitted:
    from sklearn.ensemble import GradientBoostingClassifier

    model = GradientBoostingClassifier(
        n_estimators=trees,
        learning_rate=0.07,
        max_depth=depth,
        min_samples_leaf=5,
        max_features="sqrt",
        random_state=0,
    )
    return _fitted(names, model, x, y)


def _resampled(name: str, sampler: str, recipe: Recipe) -> Recipe:
    def fitter(names: tuple[str, ...], x: Floats, y: Bools, **settings: float) -> Fitted:
        from imblearn import under_sampling as under

        no = np.flatnonzero(~y)
        rows = np.arange(len(y))
        if sampler == "condensed":
            rows = np.setdiff1d(rows, np.random.default_rng(0).permutation(no)[_MOST_TO_CONDENSE:])
        chosen = {
            "edited": under.EditedNearestNeighbours(n_neighbors=5),
            "condensed": under.CondensedNearestNeighbour(random_state=0),
            "random": under.RandomUnderSampler(random_state=0),
        }[sampler]
        # Neighbours mean little unless the features are on one scale.
        chosen.fit_resample(x[rows] / x.std(axis=0).clip(1e-6), y[rows].astype(np.int64))
        kept = rows[np.sort(chosen.sample_indices_)]
        kept = kept if 0 < y[kept].sum() < len(kept) else rows
        return recipe.fitter(names, x[kept], y[kept], **settings)

    return replace(recipe, name=name, fitter=fitter, threads=1)


def own(classifier: Any) -> Recipe:
    """A recipe for any classifier with scikit-learn's interface, which is left as it was."""

    def fitter(names: tuple[str, ...], x: Floats, y: Bools) -> Fitted:
        from sklearn.base import clone

        return _fitted(names, clone(classifier, safe=False), x, y)

    return Recipe(type(classifier).__name__, "classifier", fitter)


LOGISTIC = Recipe(
    "logistic", "logistic", _logistic, {"spread": 0.3}, ({"spread": 0.1}, {"spread": 1.0})
)
FOREST = Recipe(
    "forest",
    "forest",
    _forest,
    {"depth": 10, "leaf": 2},
    ({"depth": 5}, {"depth": 16, "leaf": 1}),
    threads=1,
)
BOOSTED = Recipe(
    "boosted", "boosted", _boosted, {"depth": 4, "trees": 120}, ({"depth": 2}, {"trees": 250})
)
PLAIN = (LOGISTIC, FOREST, BOOSTED)
FOR_IMBALANCE = (
    _resampled("edited neighbours + forest", "edited", FOREST),
    _resampled("edited neighbours + logistic", "edited", LOGISTIC),
    _resampled("condensed neighbours + forest", "condensed", FOREST),
    _resampled("undersampling + forest", "random", FOREST),
    replace(FOREST, name="balanced forest", settings={**FOREST.settings, "balanced": True}),
)
