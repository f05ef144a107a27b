"""Applying a learner to features, from its numbers alone: scikit-learn is not needed."""

from collections.abc import Callable

import numpy as np

from samewise.core.arrays import Floats
from samewise.core.model import Learner
from samewise.kernels.trees import sum_of_leaves

# From a row of features for each pair to its match weight.
Predict = Callable[[Floats], Floats]


def bits(chances: Floats) -> Floats:
    chances = chances.clip(1e-6, 1 - 1e-6)
    return np.log2(chances / (1 - chances))


def predictor(learner: Learner) -> Predict:
    trees = learner.trees
    if not trees:
        return lambda x: learner.intercept + np.einsum("pf,f->p", x, learner.coefficients)
    roots = np.cumsum([0, *(len(tree.feature) for tree in trees[:-1])])
    branches = np.vstack([np.transpose([t.feature, t.below, t.above]) for t in trees]).copy("C")
    numbers = np.concatenate([tree.number for tree in trees])

    def predict(x: Floats) -> Floats:
        total = sum_of_leaves(x, roots, branches, numbers)
        return bits(total / len(trees)) if learner.voting else learner.intercept + total

    return predict
