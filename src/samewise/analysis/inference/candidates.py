"""Estimators that average over who a record's partner may be.

They take the outcome from one file and all of the predictors from the other.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from samewise.analysis.inference.equations import Estimate, Sample, plain, sandwich, solve, summing
from samewise.core.arrays import Floats, Rows


def expected_values(q: csr_array, values: Floats) -> Floats:
    """The true partner's expected values. One who is not in the file is like its average."""
    return q @ values + np.multiply.outer(1 - q.sum(axis=1), values.mean(axis=0))


def partners(owners: Rows, linked: Rows, chances: Floats, rivals: csr_array) -> csr_array:
    """The matrix Q: for each link, the probability that each record of a file is the true partner.

    A link's own record has its probability, and its owner's `rivals` share at most the rest.
    `rivals` holds the probabilities of the pairs that are no links, by owner and record.
    """
    others = rivals[owners]
    claimed = np.maximum(others.sum(axis=1), 1e-12)
    others = others * np.minimum((1 - chances) / claimed, 1)[:, None]
    own = csr_array((chances, (np.arange(len(linked)), linked)), shape=others.shape)
    return csr_array(own + others)


def scheuren_winkler(sample: Sample, clusters: Rows, expected: Floats) -> Estimate:
    """Take from each outcome its estimated bias, which is `expected` less the outcome itself."""
    return plain(replace(sample, y=2 * sample.y - expected), clusters)


def _averaged(
    sample: Sample, clusters: Rows, x: Floats, expect: Callable[[Floats], Floats]
) -> tuple[Estimate, Floats]:
    """Solve (QX)'(y - Q mean(X)) = 0, where `expect` multiplies by Q.

    Also gives how the root moves with each link's residual.
    """
    instruments = expect(x) * sample.weights[:, None]

    def equations(params: Floats) -> tuple[Floats, Floats]:
        means, slopes = sample.mean(x, params)
        residuals = sample.y - expect(means)
        return instruments.T @ residuals, instruments.T @ expect(x * slopes[:, None])

    params, bread = solve(equations, sample)
    residuals = sample.y - expect(sample.mean(x, params)[0])
    totals = summing(clusters, residuals) @ instruments
    return Estimate(params, sandwich(bread, totals)), instruments @ bread.T


def lahiri_larsen(sample: Sample, clusters: Rows, x: Floats, q: csr_array) -> Estimate:
    """Fit each outcome to its candidates' expected mean. `x` has a row for each of the records."""
    return _averaged(sample, clusters, x, partial(expected_values, q))[0]


def chambers(
    sample: Sample, clusters: Rows, blocks: Rows, rates: Floats, variances: Floats
) -> Estimate:
    """Exchangeable errors: a false link stands for any other link of its block, all alike.

    `rates` has each block's share of false links, and `variances` the doubt about that share.
    """
    sizes, totals = np.bincount(blocks)[blocks], summing(blocks)

    def towards_others(values: Floats) -> Floats:
        gaps = (totals @ values)[blocks].T - sizes * values.T
        return (gaps / np.maximum(sizes - 1, 1)).T

    def expect(values: Floats) -> Floats:
        return values + (rates[blocks] * towards_others(values).T).T

    found, leverage = _averaged(sample, clusters, sample.x, expect)
    by_rate = summing(blocks, towards_others(sample.mean(sample.x, found.params)[0])) @ leverage
    return Estimate(found.params, found.cov + by_rate.T @ (by_rate * variances[:, None]))
