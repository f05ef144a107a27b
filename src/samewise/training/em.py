"""Fitting the Fellegi-Sunter model by expectation maximisation.

The likelihood is over all pairs: candidates stand for themselves, and random pairs for all the
rest. So `u` is learned free of the matches, and blocking does not bias it.
"""

from dataclasses import dataclass

import numpy as np

from samewise.core.arrays import Floats
from samewise.core.model import CONTEXTS, Cardinality
from samewise.core.pairs import Pairs, Shape
from samewise.core.protocols import RARITIES, Outcomes
from samewise.kernels.hashing import factorize, mix
from samewise.kernels.lookups import tally
from samewise.resolving.competition import compete
from samewise.scoring.fellegi_sunter import (
    AGREEING,
    ALONE,
    CELLS,
    DIFFERING,
    LEVELS,
    NEAR,
    VETO,
    FellegiSunter,
    M,
    U,
    prior_odds,
    probability,
)
from samewise.training.priors import Priors
from samewise.core.tune import T

MOST_ITERATIONS = 200
# Fitting stops when fewer than this share of the matches changed sides in one iteration.
_SETTLED = T("settled", 5e-4)
# How many pairs' worth of belief the priors of m, near and u get.
_BELIEF = (T("bm", 10), T("bn", 20), 30)
# Matches differ outright on a name or a date of birth at most this often: that defines them.
_ANCHOR_SLIPS = T("slips", 0.3)
# Relatives agree on one this often, as twins and juniors do.
_KINSHIP = T("kin", 0.02)
_HOPELESS = -14


@dataclass(frozen=True)
class Sample:
    """Compared pairs that stand for all the pairs of a job."""

    shape: Shape
    # The candidates, which come first in `outcomes`. Random pairs follow.
    pairs: Pairs
    outcomes: Outcomes
    # How many pairs each random one stands for.
    random_weight: float


@dataclass(frozen=True)
class Estimate:
    # Axes: comparison, context, level, class.
    chances: Floats
    matches: float
    near_misses: float
    # The candidates' match weights and probabilities.
    weights: Floats
    probabilities: Floats
    converged: bool
    iterations: int


def _smoothed(counts: Floats, prior: Floats, belief: float) -> Floats:
    total = counts + belief * prior
    return np.asarray(total / total.sum(axis=-1, keepdims=True))


def _blend(share: Floats | float, one: Floats, other: Floats) -> Floats:
    share = np.reshape(share, (-1, *[1] * (one.ndim - 1)))
    return np.asarray(share * one + (1 - share) * other)


def _in_order(m: Floats, u: Floats) -> Floats:
    """Pool neighbouring levels until none weighs more than a better one."""
    pools: list[tuple[float, float, int]] = []
    for pool in zip(m.tolist(), u.tolist(), [1] * len(m), strict=True):
        while pools and pools[-1][0] * pool[1] < pool[0] * pools[-1][1]:
            last = pools.pop()
            pool = (last[0] + pool[0], last[1] + pool[1], last[2] + pool[2])
        pools.append(pool)
    return u * np.repeat([a / b for a, b, _ in pools], [size for _, _, size in pools])


def _maximise(counts: Floats, priors: Priors) -> Floats:
    """The chances that best explain `counts`, which have the same axes."""
    real = priors.u > 0
    counts = counts * real[:, None, :, None]
    # No level is rarer than the data could show.
    floor = T("floor", 0.2) * real
    pooled_u = _smoothed(
        counts[..., U][:, [ALONE, DIFFERING]].sum(axis=1) + floor, priors.u, _BELIEF[U]
    )
    hoped = _blend(priors.trust, priors.m, pooled_u)
    pooled_m = _smoothed(counts[..., M].sum(axis=1), hoped, _BELIEF[M])

    # A comparison with parents has chances for each context, which lean on the pooled ones.
    m, u = (np.repeat(pooled[:, None], len(CONTEXTS), axis=1) for pooled in (pooled_m, pooled_u))
    child = np.array([bool(parents) for parents in priors.layout.parents], bool)
    u[:, AGREEING] = _blend(priors.follows, pooled_m, pooled_u)
    m[:, DIFFERING] = _blend(priors.follows / 2, pooled_u, pooled_m)
    m[child] = _smoothed(counts[child][..., M], m[child], _BELIEF[M])
    u[child] = _smoothed(counts[child][..., U], u[child], _BELIEF[U])

    for row, size in enumerate(priors.sizes):
        slips = m[row, :, size - 1].max()
        if priors.anchor[row] and slips > _ANCHOR_SLIPS:
            m[row] *= (1 - _ANCHOR_SLIPS) / (1 - slips)
            m[row, :, size - 1] = _ANCHOR_SLIPS
        for context in range(len(CONTEXTS) if priors.graded[row] else 0):
            m[row, context, :size] = _in_order(m[row, context, :size], u[row, context, :size])
    m = np.where(priors.m[:, None] > 0, m, 0)

    near = _smoothed(counts[..., NEAR], _blend(priors.shared, m, u), _BELIEF[NEAR])
    near[priors.anchor] = _blend(_KINSHIP, priors.m[:, None], u)[priors.anchor]
    return np.stack([m, near, u], axis=-1).clip(VETO)


def _count(cells: Outcomes, shares: Floats) -> Floats:
    totals = tally(cells, shares, CELLS).reshape(len(cells), len(CONTEXTS), LEVELS, RARITIES, 3)
    return np.asarray(np.einsum("kclrx->kclx", totals))


def _first_guess(seen: Floats, priors: Priors, shape: Shape) -> Floats:
    """Counts of unrelated pairs, if agreement that is no commoner than matches comes from them."""
    expected = priors.u[:, None] * seen.sum(axis=-1, keepdims=True)
    beyond_matches = seen - T("guess", 2) * shape.records * priors.m[:, None]
    counts = np.zeros((*seen.shape, 3))
    counts[..., U] = np.maximum(np.maximum(beyond_matches, 0.05 * seen), np.minimum(seen, expected))
    return counts


def fit(sample: Sample, priors: Priors, cardinality: Cardinality) -> Estimate:
    shape, candidates = sample.shape, sample.pairs.size
    cells = priors.layout.cells(sample.outcomes)
    # Pairs with the same outcomes are worked on once.
    hashes = mix(np.zeros(cells.shape[1], np.uint64), np.arange(cells.shape[1]) >= candidates)
    for row in cells:
        hashes = mix(hashes, row)
    patterns, firsts = factorize(hashes)
    cells, patterns, repeats = cells[:, firsts], patterns[:candidates], np.bincount(patterns)
    random = firsts >= candidates
    stands_for = np.where(random, sample.random_weight, 1.0) * repeats
    # One lucky random pair must not pass for thousands of matches.
    may_match = ~random | (shape.right is None and sample.random_weight <= T("luck", 200))

    shares = np.zeros((len(firsts), 3))
    shares[:, U] = stands_for
    counts = _first_guess(_count(cells, shares)[..., U], priors, shape)
    matches = T("m0", 0.25) * min(shape.left, shape.right or shape.left)
    has_near = priors.anchor.any() and (priors.shared >= 0.3).any()
    near_misses = matches * has_near
    before, iterations, converged = np.zeros(len(firsts)), 0, False
    while not converged and iterations < MOST_ITERATIONS:
        iterations += 1
        chances = _maximise(counts, priors)
        scorer = FellegiSunter(
            priors.layout,
            priors.layout.tables(chances),
            prior_odds(matches, shape, cardinality),
            min(near_misses / max(shape.pairs, 1), 0.5),
        )
        weights, near = scorer.weigh_cells(cells)
        match = probability(weights) * may_match
        probabilities = match[patterns]
        if cardinality != "many-to-many":
            live = np.flatnonzero(weights[patterns] > _HOPELESS)
            rivals = sample.pairs.take(live)
            probabilities[live] = compete(rivals, weights[patterns[live]], cardinality, rounds=4)
            match = np.bincount(patterns, probabilities, len(firsts)) / repeats
        shares[:, M] = stands_for * match
        shares[:, NEAR] = (stands_for - shares[:, M]) * near
        shares[:, U] = stands_for - shares[:, M] - shares[:, NEAR]
        counts = _count(cells, shares)
        matches = float(shares[:, M].sum()) + 0.1
        near_misses = (float(shares[:, NEAR].sum()) + 0.1) * has_near
        converged = bool(np.abs(shares[:, M] - before).sum() < _SETTLED * (matches + 10))
        before = shares[:, M].copy()
    return Estimate(
        chances, matches, near_misses, weights[patterns], probabilities, converged, iterations
    )
