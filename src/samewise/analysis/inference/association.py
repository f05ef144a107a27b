"""How well a share of false links explains the table of outcomes against their predictions.

False links fill the corners that true ones leave empty, and weaken the association most where they
are most common. The links' table is taken to be a mixture of the decoys' and of a smooth one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from samewise.core.arrays import Floats, Rows

# Bins are even in normal scores, so the tails, which tell the most, have their own.
_CUTS = ndtr(np.linspace(-2, 2, 9))
# The powers of the two scores in the log-linear model. The first is all that a normal linear model
# needs. The others, each with its prior's spread, allow for skew, heavy tails and unequal variance.
_TERMS = {(1, 1): 10, (2, 1): 0.5, (1, 2): 0.5, (3, 1): 0.3, (1, 3): 0.3, (2, 2): 0.3, (3, 3): 0.1}
# The quantiles of the residuals between which the log of their density is taken to be straight.
_KNOTS = (0.02, 0.07, 0.16, 0.3, 0.5, 0.7, 0.84, 0.93, 0.98)
# An outcome with fewer bins than this is a category, whose residuals have no shape to speak of.
_GRADED = 4
# No smooth model is exact, so more links than this add no certainty.
_MOST = 5000


def first_axis(table: Floats) -> tuple[Floats, Floats]:
    """The scores for the rows and for the columns that correlate most: correspondence analysis."""
    shares = table / table.sum()
    rows, columns = np.sqrt(shares.sum(axis=1)), np.sqrt(shares.sum(axis=0))
    expected = np.outer(rows, columns)
    left, _, right = np.linalg.svd(shares / expected - expected, full_matrices=False)
    return left[:, 0] / rows, right[0] / columns


@dataclass(frozen=True)
class _Axis:
    cuts: Floats
    means: Floats
    # Polynomials in the bins' normal scores, by bin and power; zero past what the bins can carry.
    powers: Floats

    def bins(self, values: Floats) -> Rows:
        return np.searchsorted(self.cuts, values)


def _axis(values: Floats) -> _Axis:
    cuts = np.unique(np.quantile(values, _CUTS, method="lower"))
    cuts = cuts[cuts < values.max()]
    bins = np.searchsorted(cuts, values)
    shares, means = np.bincount(bins) / len(values), np.bincount(bins, values) / np.bincount(bins)
    scores = ndtri(np.cumsum(shares) - shares / 2)
    roots = np.sqrt(shares)[:, None]
    powers = np.linalg.qr(np.vander(scores, 4, increasing=True) * roots)[0] / roots
    return _Axis(cuts, means, np.pad(powers, ((0, 0), (0, 4 - powers.shape[1]))))


def _terms(one: _Axis, other: _Axis) -> Floats:
    """The log-linear model by cell and term, scaled so that each has a standard normal prior."""
    rows, columns = len(one.powers), len(other.powers)
    margins = np.kron(np.eye(rows), np.ones(columns)), np.tile(np.eye(columns), rows)
    products = [
        spread * np.kron(one.powers[:, a], other.powers[:, b]) for (a, b), spread in _TERMS.items()
    ]
    return np.vstack([10 * margins[0], 10 * margins[1], products]).T


def _ramps(one: _Axis, other: _Axis, links: Floats, rate: float) -> Floats:
    """A linear spline in the residuals, so that a long tail does not pass for false links."""
    # The predictions are those of the naive fit, which false links have flattened.
    steeper = 1 / max(1 - rate, 0.25)
    knots = np.unique(np.quantile(links[0] - steeper * links[1], _KNOTS))
    residuals = np.subtract.outer(one.means, steeper * other.means).reshape(-1, 1)
    return ((residuals - knots[:-1]) / np.diff(knots)).clip(0, 1)


def _fit(counts: Floats, chances: Floats, false: Floats, terms: Floats) -> tuple[Floats, Floats]:
    """Fit the true links' table under each of several rates at once, by Fisher scoring.

    `counts` is by band and cell, and `chances` by rate and band. Gives the probabilities by rate,
    band and cell, and each rate's penalised log likelihood.
    """
    right, unit = chances[:, :, None], np.eye(terms.shape[1])
    start = np.linalg.solve(terms.T @ terms + unit, terms.T @ np.log(counts.sum(axis=0) + 0.5))
    params, sizes = np.tile(start, (len(chances), 1)), counts.sum(axis=1)[:, None]
    for _ in range(60):
        true = softmax(params @ terms.T, axis=1)
        mixed = right * true[:, None] + (1 - right) * false + 1e-300
        slopes = true[:, :, None] * (terms - (true @ terms)[:, None])
        across = slopes.transpose(0, 2, 1)
        gradient = across @ (counts * right / mixed).sum(axis=1)[:, :, None] - params[:, :, None]
        information = across * (sizes * right**2 / mixed).sum(axis=1)[:, None] @ slopes + unit
        step = np.linalg.solve(information, gradient)
        if (gradient * step).sum(axis=1).max() < 0.01:
            break
        moved = np.abs(step[:, :, 0] @ terms.T) * np.sqrt(true / true.max(axis=1, keepdims=True))
        params += 0.8 * step[:, :, 0] / np.maximum(moved.max(axis=1, keepdims=True), 1)
    fit = (counts * np.log(mixed)).sum(axis=(1, 2))
    return mixed, fit - (params**2).sum(axis=1) / 2


@dataclass(frozen=True)
class Association:
    # Each has two rows: outcomes, and their predictions.
    links: Floats
    decoys: Floats
    # How much each decoy counts. Those of a link add up to its chance of being false.
    weights: Floats

    def likelihoods(self, bands: Rows, chances: Floats) -> tuple[Floats, Floats, Rows]:
        """Judge each row of `chances`, which gives every band of links a probability.

        Gives each row's log likelihood; that of one link in each band and cell; each link's place.
        """
        one, other = _axis(self.links[0]), _axis(self.links[1])
        terms, worth = _terms(one, other), min(_MOST / len(bands), 1)
        if len(one.means) >= _GRADED:
            rate = self.weights.sum() / len(bands)
            terms = np.hstack([terms, _ramps(one, other, self.links, rate)])

        def cells(pairs: Floats) -> Rows:
            return one.bins(pairs[0]) * len(other.powers) + other.bins(pairs[1])

        weights = self.weights * min(len(self.weights), 8 * _MOST) / self.weights.sum()
        seen = np.bincount(cells(self.decoys), weights, len(terms)).astype(float)
        false = _fit(seen[None], np.ones((1, 1)), np.zeros(len(terms)), terms)[0][0, 0]

        places = bands * len(terms) + cells(self.links)
        counts = np.bincount(places, minlength=chances.shape[1] * len(terms)) * worth
        mixed, fit = _fit(counts.reshape(-1, len(terms)), chances, false, terms)
        return fit, worth * np.log(mixed).reshape(len(chances), -1), places
