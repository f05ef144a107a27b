"""Fitting the logistic scorer to labelled pairs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from samewise.core.arrays import Bools, Floats
from samewise.core.model import Coefficients, Regression, Weights
from samewise.core.protocols import RARITIES, Outcomes
from samewise.scoring.fellegi_sunter import probability
from samewise.scoring.logistic import commonness

# How many bits a coefficient is expected to lie from its first guess.
_SPREAD, _SPREAD_OF_SLOPES = 2.0, 0.3
_LN2 = np.log(2)


def newton(x: Floats, yes: Floats, total: Floats, guess: Floats, spreads: Floats) -> Floats:
    """The coefficients of greatest posterior, where row `i` is a match `yes` times in `total`."""

    def loss(at: Floats) -> float:
        odds = x @ at * _LN2
        penalty = (((at - guess) / spreads) ** 2).sum() / 2
        return float(total @ np.logaddexp(0, odds) - yes @ odds + penalty)

    at = guess
    for _ in range(100):
        p = probability(x @ at)
        slope = _LN2 * x.T @ (total * p - yes) + (at - guess) / spreads**2
        curve = _LN2**2 * (x.T * (total * p * (1 - p))) @ x + np.diag(spreads**-2.0)
        step, before = np.linalg.solve(curve, slope), loss(at)
        while np.abs(step).max() > 1e-6 and loss(at - step) > before:
            step /= 2
        at = at - step
        if np.abs(step).max() < 1e-5:
            break
    return at


def from_chances(weights: Sequence[Weights], intercept: float) -> Regression:
    """The regression that scores as independent Fellegi-Sunter weights do."""

    def slopes(one: Weights) -> tuple[float, ...]:
        return tuple(-1.0 if said == "agreeing" else 0.0 for said in one.says)

    return Regression(
        intercept,
        tuple(Coefficients(one.name, one.levels, one.bits, slopes(one)) for one in weights),
    )


def regress(outcomes: Outcomes, matches: Bools, guess: Regression) -> Regression:
    """Fit with a penalty on leaving `guess`, so that few or separable labels do no harm."""
    table = pl.DataFrame(outcomes.T, orient="row")
    patterns = table.with_columns(yes=matches).group_by(table.columns).agg(pl.sum("yes"), pl.len())
    *seen, yes, total = patterns.sort(table.columns).to_numpy().T
    features, start, spreads = [np.ones((len(yes), 1))], [guess.intercept], [2 * _SPREAD]
    for one, row in zip(guess.coefficients, seen, strict=True):
        levels = 1.0 * (row[:, None] // RARITIES == np.arange(len(one.levels)))
        features += [levels, levels * commonness(row)[:, None] * np.not_equal(one.by_commonness, 0)]
        start += [*one.bits, *one.by_commonness]
        spreads += [_SPREAD] * len(one.levels) + [_SPREAD_OF_SLOPES] * len(one.levels)
    found = newton(np.hstack(features), 1.0 * yes, 1.0 * total, np.array(start), np.array(spreads))
    sizes = np.repeat([len(one.levels) for one in guess.coefficients], 2)
    rows = [tuple(row.tolist()) for row in np.split(found[1:].round(6), np.cumsum(sizes)[:-1])]
    coefficients = (
        replace(one, bits=bits, by_commonness=slopes)
        for one, bits, slopes in zip(guess.coefficients, rows[::2], rows[1::2], strict=True)
    )
    return Regression(round(float(found[0]), 6), tuple(coefficients))
