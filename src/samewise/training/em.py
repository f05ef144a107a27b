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
    LOOKALIKE,
    NEIGHBOUR,
    VETO,
    FellegiSunter,
    M,
    U,
    near_shares,
    prior_odds,
    probability,
)
from samewise.training.priors import Priors
from samewise.core.tune import T

MOST_ITERATIONS = 200
# Fitting stops when fewer than this share of the matches changed sides in one iteration.
_SETTLED = T("settled", 5e-4)
# How many pairs' worth of belief the priors of m, near and u get.
_BELIEF = (T("bm", 10), T("bn", 20), T("bn", 20), 30)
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
    near_misses: Floats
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


def _near(counts: Floats, near: int, shared: Floats | float, m: Floats, u: Floats) -> Floats:
    return _smoothed(counts[..., near], _blend(shared, m, u), _BELIEF[near])


def _sharing(free: Floats, m: Floats, u: Floats, least: Floats | float, priors: Priors) -> Floats:
    """Near misses that agree as matches do or else by chance, about as often as `free` says.

    Left free, a class wanders off to explain whatever else is odd about unrelated pairs.
    """
    agrees = priors.layout.agrees[:, None]
    of_m, of_free, of_u = ((x * agrees).sum(axis=-1, keepdims=True) for x in (m, free, u))
    share = ((of_free - of_u) / np.maximum(of_m - of_u, 1e-9)).clip(np.reshape(least, (-1, 1, 1)), 1)
    return np.asarray(share * m + (1 - share) * u)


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

    for row in np.flatnonzero(priors.graded):
        size = priors.sizes[row]
        for context in range(len(CONTEXTS) if child[row] else 1):
            m[row, context, :size] = _in_order(m[row, context, :size], u[row, context, :size])
    m = np.where(priors.m[:, None] > 0, m, 0)
    # A level that is hardly ever seen must not outweigh full agreement.
    unseen = counts[..., M] < 3 + 0.002 * counts[..., M].sum(axis=-1, keepdims=True)
    u = np.maximum(u, unseen * m * np.minimum(u[..., :1] / m[..., :1], 0.5))

    lookalike = _sharing(_near(counts, LOOKALIKE, 0.1, m, u), m, u, 0, priors)
    lookalike[priors.identifying] = u[priors.identifying]
    for row in np.flatnonzero(priors.naming):
        alike = np.arange(LEVELS) < priors.sizes[row] - T("lk", 1)
        guess = u[row] * alike / (u[row] * alike).sum(axis=-1, keepdims=True)
        lookalike[row] = _smoothed(counts[row, ..., LOOKALIKE] * alike, guess, _BELIEF[LOOKALIKE])
    neighbour = _near(counts, NEIGHBOUR, priors.shared, m, u)
    home = priors.shared >= 0.5
    neighbour[home] = _sharing(neighbour, m, u, priors.shared**2 / 2, priors)[home]
    neighbour[priors.anchor] = _blend(_KINSHIP, priors.m[:, None], u)[priors.anchor]
    return np.stack([m, neighbour, lookalike, u], axis=-1).clip(VETO)


def _restrain(penalties: Floats, counts: Floats, priors: Priors) -> Floats:
    """Factors on `m` that keep the matches that disagree on an anchor within their allowance.

    If households or branches flood the match class, disagreeing thus becomes dearer, not cheaper.
    """
    telling = priors.m > T("tell", 8) * priors.u
    slips = priors.anchor[:, None] & ~np.logical_or.accumulate(telling[:, ::-1], axis=1)[:, ::-1]
    seen = counts[..., M].sum(axis=1)
    tails = np.cumsum(seen[:, ::-1], axis=1)[:, ::-1]
    allowed = np.minimum(T("allow",0.1) * priors.anchor.sum() ** T("allowp", 2) + T("allowx",1.5) * np.cumsum(priors.m[:, ::-1], axis=1)[:, ::-1], 1)
    excess = tails / (allowed * tails[:, :1] + 3)
    excess = np.maximum.accumulate(np.where(slips, excess, 1e-9), axis=1)
    return np.minimum(penalties / excess.clip(0.5, 4), 1)


def _count(cells: Outcomes, shares: Floats) -> Floats:
    totals = tally(cells, shares, CELLS).reshape(len(cells), len(CONTEXTS), LEVELS, RARITIES, 4)
    return np.asarray(np.einsum("kclrx->kclx", totals))


def _first_guess(seen: Floats, priors: Priors, shape: Shape) -> Floats:
    """Counts of unrelated pairs, if agreement that is no commoner than matches comes from them."""
    expected = priors.u[:, None] * seen.sum(axis=-1, keepdims=True)
    beyond_matches = seen - T("guess", 2) * shape.records * priors.m[:, None]
    counts = np.zeros((*seen.shape, 4))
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

    shares = np.zeros((4, len(firsts)))
    shares[U] = stands_for
    counts = _first_guess(_count(cells, shares)[..., U], priors, shape)
    matches = T("m0", 0.25) * min(shape.left, shape.right or shape.left)
    has_near = np.array(
        [
            priors.anchor.any() and (priors.shared >= 0.3).any(),
            (priors.naming & priors.graded).any() and priors.identifying.any() and T("look",1)>0,
        ]
    )
    near_misses, penalties = matches * has_near, np.ones_like(priors.m)
    before, iterations, converged = np.zeros(len(firsts)), 0, False
    while not converged and iterations < MOST_ITERATIONS:
        iterations += 1
        chances = _maximise(counts, priors)
        penalties = _restrain(penalties, counts, priors)
        chances[..., M] = (chances[..., M] * penalties[:, None]).clip(VETO)
        scorer = FellegiSunter(
            priors.layout,
            priors.layout.tables(chances),
            prior_odds(matches, shape, cardinality),
            near_shares(near_misses, shape),
        )
        weights, near = scorer.weigh_cells(cells)
        near[0] *= ~random | (sample.random_weight <= T("luck", 200))
        match = probability(weights) * may_match
        probabilities = match[patterns]
        if cardinality != "many-to-many":
            live = np.flatnonzero(weights[patterns] > _HOPELESS)
            rivals = sample.pairs.take(live)
            probabilities[live] = compete(rivals, weights[patterns[live]], cardinality, rounds=4)
            match = np.bincount(patterns, probabilities, len(firsts)) / repeats
        shares[M] = stands_for * match
        shares[NEIGHBOUR:U] = (stands_for - shares[M]) * near
        shares[U] = np.maximum(stands_for - shares[:U].sum(axis=0), 0)
        counts = _count(cells, shares)
        matches = float(shares[M].sum()) + 0.1
        near_misses = (shares[NEIGHBOUR:U].sum(axis=1) + 0.1) * has_near
        converged = bool(np.abs(shares[M] - before).sum() < _SETTLED * (matches + 10))
        before = shares[M].copy()
    return Estimate(
        chances, matches, near_misses, weights[patterns], probabilities, converged, iterations
    )
