"""Fitting the Fellegi-Sunter model by expectation maximisation.

The likelihood is over all pairs: candidates stand for themselves, and random pairs for all the
rest. So `u` is learned free of the matches, and blocking does not bias it.
"""

from dataclasses import dataclass

import numpy as np

from samewise.core.arrays import Floats, Indices
from samewise.core.model import CONTEXTS, Cardinality
from samewise.core.pairs import Pairs, Shape
from samewise.core.protocols import RARITIES, USUAL, Outcomes
from samewise.kernels.hashing import factorize, mix
from samewise.kernels.lookups import tally
from samewise.resolving.competition import compete
from samewise.scoring.fellegi_sunter import (
    CELLS,
    LEVELS,
    NEIGHBOUR,
    VETO,
    FellegiSunter,
    M,
    U,
    near_shares,
    prior_odds,
    probability,
)
from samewise.training.chances import maximise, restrain
from samewise.training.priors import Priors

MOST_ITERATIONS = 200
# Fitting stops when less than this share of the matches changed sides in one iteration.
_SETTLED = 1e-3
# A pair that weighs less takes nothing from its rivals.
_HOPELESS = -14
# A random pair that stands for more than this many is too lucky a draw to pass for them all.
_HEAVY = 200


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


def _count(cells: Outcomes, shares: Floats) -> tuple[Floats, Floats]:
    """The counts and the rareness that `maximise` takes."""
    totals = tally(cells, shares, CELLS).reshape(len(cells), len(CONTEXTS), LEVELS, RARITIES, 4)
    counts = np.einsum("kclrx->kclx", totals)
    rareness = np.einsum("kclr,r->kcl", totals[..., U], 2.0 ** (USUAL - np.arange(RARITIES)))
    return counts, (rareness + 5) / (counts[..., U] + 5)


def _first_guess(seen: Floats, priors: Priors, shape: Shape) -> Floats:
    """Counts of unrelated pairs, if agreement that is no commoner than matches comes from them."""
    expected = priors.u[:, None] * seen.sum(axis=-1, keepdims=True)
    beyond_matches = seen - 2 * shape.records * priors.m[:, None]
    counts = np.zeros((*seen.shape, 4))
    counts[..., U] = np.maximum(np.maximum(beyond_matches, 0.05 * seen), np.minimum(seen, expected))
    return counts


def _patterns(cells: Outcomes, candidates: int) -> tuple[Indices, Indices]:
    """Pairs with the same cells are worked on once: each pair's pattern, each pattern's first."""
    hashes = mix(np.zeros(cells.shape[1], np.uint64), np.arange(cells.shape[1]) >= candidates)
    for row in cells:
        hashes = mix(hashes, row)
    return factorize(hashes)


def fit(sample: Sample, priors: Priors, cardinality: Cardinality) -> Estimate:
    shape, candidates = sample.shape, sample.pairs.size
    cells = priors.layout.cells(sample.outcomes)
    patterns, firsts = _patterns(cells, candidates)
    cells, repeats = np.ascontiguousarray(cells[:, firsts]), np.bincount(patterns)
    patterns, random = patterns[:candidates], firsts >= candidates
    stands_for = np.where(random, sample.random_weight, 1.0) * repeats
    heavy = random & (sample.random_weight > _HEAVY)

    def expect(scorer: FellegiSunter) -> tuple[Floats, Floats, Floats]:
        """Each pattern's pairs in each class, and the candidates' weights and probabilities."""
        weights, near = scorer.weigh_cells(cells)
        near[0, heavy] = 0
        match = probability(weights) * ~(heavy if shape.right is None else random)
        weights, probabilities = weights[patterns], match[patterns]
        if cardinality != "many-to-many":
            live = np.flatnonzero(weights > _HOPELESS)
            probabilities[live] = compete(sample.pairs.take(live), weights[live], cardinality, 4)
            match = np.bincount(patterns, probabilities, len(firsts)) / repeats
        shares = np.empty((4, len(firsts)))
        shares[M] = stands_for * match
        shares[NEIGHBOUR:U] = (stands_for - shares[M]) * near
        shares[U] = np.maximum(stands_for - shares[:U].sum(axis=0), 0)
        return shares, weights, probabilities

    shares: Floats = np.zeros((4, len(firsts)))
    shares[U] = stands_for
    counts = _first_guess(_count(cells, shares)[0][..., U], priors, shape)
    rareness, penalties = np.ones_like(counts[..., U]), np.ones_like(priors.m)
    matches = min(shape.left, shape.right or shape.left) / 4
    near_misses = matches * priors.near_misses
    iterations, converged = 0, False
    while not converged and iterations < MOST_ITERATIONS:
        iterations += 1
        chances, penalties = maximise(counts, rareness, priors), restrain(penalties, counts, priors)
        chances[..., M] = (chances[..., M] * penalties[:, None]).clip(VETO)
        odds, near = prior_odds(matches, shape, cardinality), near_shares(near_misses, shape)
        before = shares[M]
        scorer = FellegiSunter(priors.layout, priors.layout.tables(chances), odds, near)
        shares, weights, probabilities = expect(scorer)
        counts, rareness = _count(cells, shares)
        matches = float(shares[M].sum()) + 0.1
        near_misses = (shares[NEIGHBOUR:U].sum(axis=1) + 0.1) * priors.near_misses
        converged = bool(np.abs(shares[M] - before).sum() < _SETTLED * (matches + 10))
    return Estimate(chances, matches, near_misses, weights, probabilities, converged, iterations)
