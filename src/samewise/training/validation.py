"""Cross-validation over labelled pairs, in folds that share no entity."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from samewise.core.arrays import Bools, Floats, Rows
from samewise.core.pairs import Pairs
from samewise.core.threads import in_parallel
from samewise.kernels.hashing import mix
from samewise.scoring.learned import Predict

FOLDS = 5


@dataclass(frozen=True)
class Fold:
    # The pairs to learn from, which touch no entity of the fold, and the pairs to be judged on.
    taught: Bools
    held: Bools
    # For each record, whether its entity is in the fold.
    hidden: Bools


def folds(pairs: Pairs, entities: Rows) -> list[Fold]:
    place = mix(np.zeros(len(entities), np.uint64), entities) % FOLDS
    one, other = place[pairs.left], place[pairs.right]
    return [Fold((one != k) & (other != k), one == k, place == k) for k in range(FOLDS)]


def held_out(split: Sequence[Fold], weigh: Callable[[Fold], Floats]) -> Floats:
    """Each pair's weight, from `weigh` on the fold that holds it."""
    weights = np.zeros(len(split[0].held))
    for fold, found in zip(split, in_parallel(weigh, split), strict=True):
        weights[fold.held] = found
    return weights


def surprise(weights: Floats, matches: Bools) -> Floats:
    """The bits that each label costs. One in a hundred may be wrong, so none costs very many."""
    right = 1 / (1 + np.exp2(np.where(matches, -weights, weights).clip(-60, 60)))
    return -np.log2(0.01 + 0.98 * right)


def importances(predict: Predict, x: Floats, matches: Bools) -> Floats:
    """Each feature's share of the harm that shuffling one feature does."""
    order, usual = np.random.default_rng(0).permutation(len(x)), surprise(predict(x), matches).sum()

    def harm(column: int) -> float:
        shuffled = x.copy()
        shuffled[:, column] = x[order, column]
        return max(float(surprise(predict(shuffled), matches).sum() - usual), 0)

    harms = np.array([harm(column) for column in range(x.shape[1])])
    return harms / max(harms.sum(), 1e-12)
