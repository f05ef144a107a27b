"""Choosing among the scorers by cross-validation on the answers."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np

from samewise.analysis.accuracy import Accuracy, tally
from samewise.analysis.curves import rates
from samewise.core.arrays import Bools, Floats
from samewise.core.errors import SamewiseError
from samewise.core.model import Fit
from samewise.core.pairs import Pairs, concat, once_each, places_in
from samewise.core.protocols import Outcomes
from samewise.core.threads import at_most
from samewise.jobs.guided.evidence import OPEN_ODDS, opinions, plain_weights
from samewise.jobs.options import Guidance
from samewise.jobs.pipeline import Run
from samewise.resolving.answers import UNSURE, YES, Answers
from samewise.scoring.fellegi_sunter import scorer
from samewise.training import recipes
from samewise.training.features import OPINION, Features, matrix
from samewise.training.recipes import Recipe
from samewise.training.sampling import evenly
from samewise.training.validation import Fold, folds, held_out

LABEL_FREE, EM = "label-free", "em"
_MOST_EXAMPLES = 10_000
# A classifier that starts from nothing needs this many of each class.
ENOUGH = 30
_SURE_BITS, _BORROWED = 2, 500
_MOST_LOOKALIKES, _MOST_SEARCHED = 3000, 1_000_000
# Answers speak for themselves once their matches are this share of the other sure ones, or so many.
_TYPICAL, _PLENTY = 0.5, 1000


@dataclass(frozen=True)
class Examples:
    pairs: Pairs
    matches: Bools
    names: tuple[str, ...]
    x: Floats
    # Which pairs a learner gets to judge; it never sees the rest, which count as not found.
    reached: Bools
    # Which are no answers, but pairs that the label-free model is sure of.
    borrowed: Bools

    @property
    def scarce(self) -> bool:
        said = self.matches[self.reached & ~self.borrowed]
        return min(int(said.sum()), int((~said).sum())) < ENOUGH

    def fit(self, recipe: Recipe, among: Bools | bool = True) -> recipes.Fitted:
        some = self.reached & among
        # The regression starts from the label-free model, and so can do with any answers.
        anchored = recipe.method == "logistic" and OPINION in self.names
        if not anchored and len(np.unique(self.matches[some])) < 2:
            raise SamewiseError(
                f"There are too few matches and non-matches to train {recipe.name!r} on. "
                "Give more labels of both kinds, or leave out --method and --feature."
            )
        return recipe.fit(self.names, self.x[some], self.matches[some])


def _lookalikes(matches: Pairs, others: Pairs, features: Features) -> Pairs:
    """The non-matches that the features make most like the matches."""
    some = concat([matches, others.take(evenly(others.size, _BORROWED))])
    names, rows = tuple(features(some)), np.arange(some.size)
    fitted = recipes.LOGISTIC.fit(
        names, matrix(features(some), names, some.size), rows < matches.size
    )
    odds = fitted.predict(matrix(features(others), names, others.size))
    return others.take(np.argsort(-odds, kind="stable")[:_MOST_LOOKALIKES])


def _borrow(matches: Pairs, others: Pairs, features: Features | None) -> Pairs:
    """Some of the pairs that the label-free model is sure of, to stand beside the answers.

    A user's `features` do not know how rare matches are. So both classes are thinned alike, and
    the only non-matches that are then left out are those that no learner would mistake.
    """
    found = [some.take(evenly(some.size, _BORROWED)) for some in (matches, others)]
    if features and matches.size and others.size:
        share = found[0].size / matches.size
        thinned = others.take(evenly(others.size, min(ceil(share * others.size), _MOST_SEARCHED)))
        found.append(_lookalikes(found[0], thinned, features))
    pairs = concat(found)
    return pairs.take(once_each(pairs))


def examples_of(run: Run, answers: Answers, features: Features) -> Examples:
    scored = run.scored
    said = answers.of(scored.pairs)
    pairs = concat([answers.yes, answers.no, scored.pairs.take(said != UNSURE)])
    pairs = pairs.take(once_each(pairs))
    pairs = pairs.take(evenly(pairs.size, _MOST_EXAMPLES))

    def examples(pairs: Pairs, matches: Bools, borrowed: Bools) -> Examples:
        found = features(pairs)
        reached = (plain_weights(run, pairs) >= np.log2(OPEN_ODDS)) | (OPINION not in found)
        x = matrix(found, tuple(found), pairs.size)
        return Examples(pairs, matches, tuple(found), x, reached, borrowed)

    own = examples(pairs, answers.of(pairs) == YES, np.zeros(pairs.size, bool))
    odds, written = opinions(run, scored.pairs, scored.weights), OPINION not in own.names
    matches, others = (
        scored.pairs.take((said == UNSURE) & (sign * odds > _SURE_BITS)) for sign in (1, -1)
    )
    # A few answers are mostly about odd pairs. Alone, they would teach that all pairs are odd.
    typical = not own.scarce and own.matches.sum() >= min(_TYPICAL * matches.size, _PLENTY)
    if typical and not written:
        return own
    more = _borrow(matches, others, features if written else None)
    return examples(
        concat([pairs, more]),
        np.append(own.matches, np.isin(more.packed(), matches.packed())),
        np.arange(pairs.size + more.size) >= pairs.size,
    )


@dataclass(frozen=True)
class Verdict:
    """How a way of scoring did on the answers that it had not seen."""

    name: str
    recipe: Recipe | None
    accuracy: Accuracy
    # Its F1 if the borrowed pairs count too, so that overturning those has a price.
    merit: float
    # For each example, whether it got it wrong.
    wrong: Bools

    def figures(self) -> dict[str, Any]:
        return {"recipe": self.name, **rates(self.accuracy, 4)}


@dataclass(frozen=True)
class Contest:
    """Cross-validates scorers on the same folds."""

    run: Run
    answers: Answers
    examples: Examples
    unlabelled: Fit
    refit: Callable[[Answers], Fit]

    def _verdict(
        self, name: str, recipe: Recipe | None, weigh: Callable[[Fold], Floats]
    ) -> Verdict:
        examples = self.examples
        weights = held_out(folds(examples.pairs, self.answers.entities), weigh)
        threshold, true = self.run.model.threshold, examples.matches
        found = examples.reached & (weights >= np.log2(threshold / max(1 - threshold, 1e-6)))
        on_answers = tally(found[~examples.borrowed], true[~examples.borrowed])
        return Verdict(name, recipe, on_answers, tally(found, true).f1, found != true)

    def _odds(self, fit: Fit) -> Floats:
        """The examples' log odds under a Fellegi-Sunter fit."""
        run, pairs = self.run, self.run.scored.pairs
        names = [slot.name for slot in run.comparer.slots]
        judge = scorer(fit, names, run.records.shape, run.model.rivalry)
        odds = np.append(opinions(run, pairs, judge.weigh(self._outcomes)), -np.inf)
        return odds[places_in(pairs.packed(), self.examples.pairs.packed())]

    @cached_property
    def _outcomes(self) -> Outcomes:
        return self.run.comparer(self.run.scored.pairs)

    def label_free(self) -> Verdict:
        odds = self._odds(self.unlabelled)
        return self._verdict(LABEL_FREE, None, lambda fold: odds[fold.held])

    def em(self) -> Verdict:
        def weigh(fold: Fold) -> Floats:
            return self._odds(self.refit(self.answers.without(fold.hidden)))[fold.held]

        return self._verdict(EM, None, weigh)

    def learner(self, recipe: Recipe) -> Verdict:
        def weigh(fold: Fold) -> Floats:
            x = self.examples.x[fold.held]
            return self.examples.fit(recipe, fold.taught).predict(x) if len(x) else np.empty(0)

        # scikit-learn changes the warning filters, and from threads may not put them back.
        with warnings.catch_warnings(), at_most(recipe.threads):
            return self._verdict(recipe.name, recipe, weigh)


def _best(verdicts: Sequence[Verdict]) -> Verdict:
    """By F1, and of equals the first, which is the plainest."""
    return max(verdicts, key=lambda verdict: verdict.merit)


def _beats(one: Verdict, other: Verdict) -> bool:
    """McNemar's test, at two standard deviations."""
    mended, broken = (other.wrong & ~one.wrong).sum(), (one.wrong & ~other.wrong).sum()
    return bool(mended - broken > 2 * np.sqrt(mended + broken))


def choose(contest: Contest, guidance: Guidance) -> tuple[Verdict, list[Verdict]]:
    """The winner, and all that took part."""
    tuned, scarce = guidance.method == "tuned", contest.examples.scarce
    entrants = [recipes.LOGISTIC]
    if not scarce and recipes.installed("sklearn"):
        entrants = [*recipes.PLAIN, *(recipes.FOR_IMBALANCE if tuned else ())]
    plain = [] if tuned and guidance.features else [contest.em(), contest.label_free()]
    learners = [contest.learner(recipe) for recipe in entrants]
    verdicts = plain + learners
    if plain and contest.examples.borrowed.any():
        # So few answers favour a learner by luck as often as by right.
        learners = [one for one in learners if _beats(one, _best(plain))]
    winner = _best(plain + learners)
    if tuned and winner.recipe and not scarce:
        for variant in winner.recipe.variants():
            settings = ", ".join(f"{name} {value}" for name, value in variant.settings.items())
            verdicts.append(contest.learner(replace(variant, name=f"{variant.name} ({settings})")))
        winner = _best(verdicts)
    return winner, verdicts
