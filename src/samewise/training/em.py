"""Fitting the Fellegi-Sunter model by expectation maximisation.

The likelihood is over all pairs: candidates stand for themselves, and random pairs for all the
rest. So `u` is learned free of the matches, and blocking does not bias it.
"""

from dataclasses import dataclass

import numpy as np

from samewise.core.arrays import Bools, Floats, Indices
from samewise.core.model import CONTEXTS, Cardinality
from samewise.core.protocols import RARITIES, USUAL, Outcomes
from samewise.kernels.hashing import factorize, mix
from samewise.kernels.lookups import count, tally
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
from samewise.training.guesses import assume, first_guess
from samewise.training.priors import Priors
from samewise.training.sampling import Sample

MOST_ITERATIONS = 200
# Fitting stops when less than this share of the matches changed sides in one iteration.
_SETTLED = 1e-3
# A pair that weighs less takes nothing from its rivals.
_HOPELESS = -14
# The weight of a labelled match.
_SURE = 200
# A random pair that stands for more pairs than this is never counted as a match or a neighbour:
# one lucky draw would add hundreds.
_HEAVY = 200
# Where the sample shows less than this share of the pairs known to agree, it is made up to that.
_LUCK = 0.7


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


def _all_in(one_class: int, pairs: Floats) -> Floats:
    """Shares that put all of the pairs in one class."""
    return np.outer(np.arange(4) == one_class, pairs)


def _labelled(sample: Sample, priors: Priors) -> Floats | float:
    """The counts of the labelled matches that are no candidates."""
    if sample.beyond is None:
        return 0
    as_matches = _all_in(M, np.ones(sample.beyond.shape[1]))
    return _count(priors.layout.cells(sample.beyond), as_matches)[0]


def _boost(matches: float, sample: Sample) -> float:
    """How much likelier a pair is to match when most rivals in its records' groups are taken."""
    if sample.apart is None:
        return 1.0
    sizes = count(sample.apart)
    # A record in no group is a group of its own.
    records, groups = len(sample.apart), np.count_nonzero(sizes) + (sample.apart < 0).sum()
    allowed = max(sample.shape.pairs - (sizes * (sizes - 1) // 2).sum(), 1)
    free = max(1 - 2 * matches / max(records * (groups - 1), 1), 0.02)
    return float(max(sample.shape.pairs, 1) / allowed / free**2)


@dataclass(frozen=True)
class _Patterns:
    """The sample's distinct columns of cells, so that each is worked on once."""

    cells: Outcomes
    # Each candidate's pattern.
    of: Indices
    # For each pattern: whether it is of random pairs, and how many pairs it stands for.
    random: Bools
    pairs: Floats


def _patterns(sample: Sample, priors: Priors) -> _Patterns:
    cells, candidates = priors.layout.cells(sample.outcomes), sample.pairs.size
    hashes = mix(np.zeros(cells.shape[1], np.uint64), np.arange(cells.shape[1]) >= candidates)
    for row in cells:
        hashes = mix(hashes, row)
    patterns, firsts = factorize(hashes)
    random = firsts >= candidates
    pairs = np.bincount(patterns, minlength=len(firsts)).astype(float)
    pairs[random] *= sample.random_weight
    return _Patterns(np.ascontiguousarray(cells[:, firsts]), patterns[:candidates], random, pairs)


def _e_step(
    scorer: FellegiSunter, patterns: _Patterns, sample: Sample, cardinality: Cardinality
) -> tuple[Floats, Floats, Floats]:
    """Each pattern's pairs in each class, and the candidates' weights and probabilities."""
    weights, near = scorer.weigh_cells(patterns.cells)
    heavy = patterns.random & (sample.random_weight > _HEAVY)
    near[0, heavy] = 0
    matches = probability(weights) * ~heavy * patterns.pairs
    weights = weights[patterns.of]
    if sample.known is not None:
        weights = np.where(sample.known < 0, weights, np.where(sample.known, _SURE, -_SURE))
    probabilities = probability(weights)
    if sample.known is not None:
        matches = np.where(
            patterns.random, matches, np.bincount(patterns.of, probabilities, len(matches))
        )
    if cardinality != "many-to-many":
        live = np.flatnonzero(weights > _HOPELESS)
        rivals = sample.rivals.take(live)
        if sample.likeness is not None:
            weights[live] = rank_rivals(rivals, weights[live], sample.likeness[live], cardinality)
        probabilities[live] = compete(rivals, weights[live], cardinality, rounds=4)
        matches[:] = np.bincount(patterns.of, probabilities, len(matches))
    near *= patterns.pairs - matches
    unrelated = np.maximum(patterns.pairs - matches - near[0] - near[1], 0)
    return np.vstack([matches, near, unrelated]), weights, probabilities


def fit(sample: Sample, priors: Priors, cardinality: Cardinality) -> Estimate:
    shape, patterns = sample.shape, _patterns(sample, priors)
    unrivalled = cardinality == "many-to-many"
    shares = _all_in(U, patterns.pairs)
    seen = _count(patterns.cells, shares)[0][..., U]
    # Among many records, the random pairs may by luck hold none that share a date of birth.
    unseen = np.maximum(_LUCK * sample.equal - seen[..., 0].sum(axis=1), 0)
    # One field alone cannot show which of its agreements are matches. Fitting would only drift.
    assumed = priors.single and unrivalled
    fewer = min(shape.left, shape.right or shape.left)
    matches = fewer / 4
    if assumed:
        matches, priors = assume(seen, priors)
    counts = first_guess(seen, priors, matches if assumed else 2 * shape.records)
    rareness, penalties = np.ones_like(seen), np.ones_like(priors.m)
    # Where records have one partner, their rivals account for lookalikes and for families.
    classes = priors.near_misses & (not assumed) & [True, unrivalled or priors.identifying.any()]
    near_misses, labelled = (matches + 1) * classes, _labelled(sample, priors)

    iterations, converged = 0, False
    while not converged and iterations < MOST_ITERATIONS:
        # Penalties stop easing after a while, or a few pairs could go in and out for ever.
        earlier = penalties
        penalties = restrain(earlier, counts, priors, not unrivalled, 0.3 * (iterations < 30))
        chances = maximise(counts, rareness, priors)
        chances[..., M] = (chances[..., M] * penalties[:, None]).clip(VETO)
        boost, before = _boost(matches, sample), shares[M]
        odds = boost * prior_odds(matches, shape, cardinality)
        near = near_shares(near_misses, shape)
        scorer = FellegiSunter(priors.layout, priors.layout.tables(chances), odds, near)
        shares, weights, probabilities = _e_step(scorer, patterns, sample, cardinality)
        if assumed:
            return Estimate(chances, matches, near_misses, weights, probabilities, True, 0, boost)
        iterations += 1
        counts, rareness = _count(patterns.cells, shares)
        counts += labelled
        counts[:, 0, 0, U] += unseen
        matches = float(shares[M].sum()) + 0.1
        # Some relatives and namesakes are always expected, whether or not any has turned up.
        near_misses = (shares[NEIGHBOUR:U].sum(axis=1) + 1 + fewer / 100) * classes
        converged = bool(np.abs(shares[M] - before).sum() < _SETTLED * matches + 0.02)
        # Nothing may have moved yet only because a penalty is still far too small.
        converged &= bool((penalties > earlier / 2).all())
    return Estimate(
        chances, matches, near_misses, weights, probabilities, converged, iterations, boost
    )
