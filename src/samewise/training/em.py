"""Fitting the Fellegi-Sunter model by expectation maximisation.

The likelihood is over all pairs: candidates stand for themselves, and random pairs for all the
rest. So `u` is learned free of the matches, and blocking does not bias it.
"""

from dataclasses import dataclass, replace

import numpy as np

from samewise.core.arrays import Floats, Indices
from samewise.core.model import CONTEXTS, Cardinality
from samewise.core.protocols import RARITIES, USUAL, Outcomes
from samewise.kernels.hashing import factorize, mix
from samewise.kernels.lookups import tally
from samewise.resolving.competition import compete, rank_rivals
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
from samewise.training.sampling import Sample

MOST_ITERATIONS = 200
# Fitting stops when less than this share of the matches changed sides in one iteration.
_SETTLED = 1e-3
# A pair that weighs less takes nothing from its rivals.
_HOPELESS = -14
# A random pair that stands for more than this many is too lucky a draw to pass for them all.
_HEAVY = 200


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
    boost: float = 1.0


def _count(cells: Outcomes, shares: Floats) -> tuple[Floats, Floats]:
    """The counts and the rareness that `maximise` takes."""
    totals = tally(cells, shares, CELLS).reshape(len(cells), len(CONTEXTS), LEVELS, RARITIES, 4)
    counts = np.einsum("kclrx->kclx", totals)
    rareness = np.einsum("kclr,r->kcl", totals[..., U], 2.0 ** (USUAL - np.arange(RARITIES)))
    return counts, (rareness + 5) / (counts[..., U] + 5)


def _by_chance(seen: Floats, priors: Priors) -> Floats:
    """The counts that the kinds expect of unrelated pairs."""
    expected = np.minimum(priors.u[:, None] * seen.sum(axis=-1, keepdims=True), seen)
    # Texts vary so much that a first guess at `u` is good only for a small table.
    return np.where(priors.graded[:, None, None], np.minimum(expected, 0.3 * seen), expected)


def _assume(seen: Floats, priors: Priors) -> tuple[float, Priors]:
    """How many matches there are, if they reach the first comparison's best levels as expected."""
    best = np.logical_and.accumulate(priors.u[0] <= 1.5e-4) | (np.arange(LEVELS) == 0)
    beyond_chance = (seen - _by_chance(seen, priors))[0].sum(axis=0)
    # Among the very best levels, the matches are wherever the pairs are.
    m, top = priors.m.copy(), best & (np.arange(LEVELS) < 3)
    m[0, top] = (
        m[0, top].sum() * (beyond_chance[top] + m[0, top]) / (beyond_chance + m[0])[top].sum()
    )
    return float(max(beyond_chance[best].sum(), 0.1) / m[0, best].sum()), replace(priors, m=m)


def _first_guess(seen: Floats, priors: Priors, most: float) -> Floats:
    """Counts of unrelated pairs, if up to `most` matches account for all that they can."""
    beyond_matches = np.maximum(seen - most * priors.m[:, None], 0.05 * seen)
    counts = np.zeros((*seen.shape, 4))
    counts[..., U] = np.maximum(beyond_matches, _by_chance(seen, priors))
    return counts


def _boost(matches: float, sample: Sample) -> float:
    """How much likelier a pair is to match when most rivals in its records' groups are taken."""
    if sample.apart is None:
        return 1.0
    sizes = np.bincount(sample.apart + 1, minlength=1)[1:]
    # A record in no group is a group of its own.
    records, groups = len(sample.apart), np.count_nonzero(sizes) + (sample.apart < 0).sum()
    allowed = max(sample.shape.pairs - (sizes * (sizes - 1) // 2).sum(), 1)
    free = max(1 - 2 * matches / max(records * (groups - 1), 1), 0.02)
    return float(max(sample.shape.pairs, 1) / allowed / free**2)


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
    ends = sample.rivals
    heavy = random & (sample.random_weight > _HEAVY)

    def expect(scorer: FellegiSunter) -> tuple[Floats, Floats, Floats]:
        """Each pattern's pairs in each class, and the candidates' weights and probabilities."""
        weights, near = scorer.weigh_cells(cells)
        near[0, heavy] = 0
        match = probability(weights) * ~(
            heavy if shape.right is None and sample.apart is None else random
        )
        weights, probabilities = weights[patterns], match[patterns]
        if cardinality != "many-to-many":
            live = np.flatnonzero(weights > _HOPELESS)
            rivals = ends.take(live)
            if sample.likeness is not None:
                weights[live] = rank_rivals(rivals, weights[live], sample.likeness[live])
            probabilities[live] = compete(rivals, weights[live], cardinality, 4)
            match = np.bincount(patterns, probabilities, len(firsts)) / repeats
        shares = np.empty((4, len(firsts)))
        shares[M] = stands_for * match
        shares[NEIGHBOUR:U] = (stands_for - shares[M]) * near
        shares[U] = np.maximum(stands_for - shares[:U].sum(axis=0), 0)
        return shares, weights, probabilities

    shares: Floats = np.zeros((4, len(firsts)))
    shares[U] = stands_for
    seen = _count(cells, shares)[0][..., U]
    # One field alone cannot show which of its agreements are matches. Fitting would only drift.
    assumed = priors.single and cardinality == "many-to-many"
    matches = min(shape.left, shape.right or shape.left) / 4
    if assumed:
        matches, priors = _assume(seen, priors)
    counts = _first_guess(seen, priors, matches if assumed else 2 * shape.records)
    rareness, penalties = np.ones_like(counts[..., U]), np.ones_like(priors.m)
    # Where records have one partner, their rivals already account for the lookalikes.
    kinds = (
        priors.near_misses
        & (not assumed)
        & [True, cardinality == "many-to-many" or priors.identifying.any()]
    )
    near_misses = matches * kinds
    held = priors.anchor | (priors.marks & (cardinality == "many-to-many"))
    iterations, converged = 0, False
    while not converged and iterations < MOST_ITERATIONS:
        iterations += 1
        chances, penalties = (
            maximise(counts, rareness, priors),
            restrain(penalties, counts, priors, held),
        )
        chances[..., M] = (chances[..., M] * penalties[:, None]).clip(VETO)
        odds, near = prior_odds(matches, shape, cardinality), near_shares(near_misses, shape)
        boost = _boost(matches, sample)
        before = shares[M]
        scorer = FellegiSunter(priors.layout, priors.layout.tables(chances), odds * boost, near)
        shares, weights, probabilities = expect(scorer)
        if assumed:
            return Estimate(chances, matches, near_misses * 0, weights, probabilities, True, 0)
        counts, rareness = _count(cells, shares)
        matches = float(shares[M].sum()) + 0.1
        near_misses = (shares[NEIGHBOUR:U].sum(axis=1) + 0.1) * kinds
        converged = bool(np.abs(shares[M] - before).sum() < _SETTLED * (matches + 10))
    return Estimate(
        chances, matches, near_misses, weights, probabilities, converged, iterations, boost
    )
