"""Logistic regression on the comparisons' levels, and on how common an agreeing value is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samewise.core.arrays import Floats
from samewise.core.model import Coefficients, Regression
from samewise.core.protocols import MISSING, RARITIES, USUAL, Outcomes


def commonness(outcomes: Outcomes) -> Floats:
    """In bits, how much commoner than the usual value the compared ones are."""
    return (outcomes % RARITIES).astype(np.float64) - USUAL


def _table(one: Coefficients) -> Floats:
    """The bits of each outcome."""
    bits, slopes = np.zeros((2, MISSING + 1))
    bits[: len(one.bits)], slopes[: len(one.bits)] = one.bits, one.by_commonness
    outcomes = np.arange(len(bits) * RARITIES, dtype=np.uint16)
    return np.repeat(bits, RARITIES) + np.repeat(slopes, RARITIES) * commonness(outcomes)


@dataclass(frozen=True)
class Logistic:
    intercept: float
    tables: Floats

    def explain(self, outcomes: Outcomes) -> Floats:
        return np.take_along_axis(self.tables, outcomes.astype(np.int64), axis=1)

    def weigh(self, outcomes: Outcomes) -> Floats:
        return self.intercept + self.explain(outcomes).sum(axis=0)


def logistic(regression: Regression, names: Sequence[str]) -> Logistic:
    """A scorer for outcomes of the comparisons `names`."""
    by_name = {one.name: one for one in regression.coefficients}
    return Logistic(regression.intercept, np.array([_table(by_name[name]) for name in names]))
