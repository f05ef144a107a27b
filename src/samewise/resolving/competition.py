"""Probabilities when a record can have only one partner, so that its candidates are rivals."""

import numpy as np

from samewise.core.arrays import Bools, Floats, Indices, Rows
from samewise.core.model import Cardinality
from samewise.core.pairs import Pairs
from samewise.kernels.graphs import connect, sum_of_others
from samewise.kernels.matchings import refine

# Among rivals, the bits between sharing no text and sharing all of it.
_LIKENESS_BITS = 60
# Two equal rivals have a probability a hair under one half each, and one of them is the link.
_DIGITS = 6


def _pooled(records: Rows, bits: Floats) -> Floats:
    """For each pair, the bits of the summed odds of all its record's pairs."""
    odds = np.exp2(bits.clip(-400, 400))
    return np.log2(np.bincount(records, odds)[records])


def rank_rivals(
    pairs: Pairs, weights: Floats, likeness: Floats | None, cardinality: Cardinality
) -> Floats:
    """Share each record's odds out anew, in favour of the candidates most like it.

    Levels say well whether a record has a partner, but are too coarse to say which of a product
    family it is. No record gains odds here, so likeness alone never makes a link.
    """
    sides = [pairs[side] for side in single_sides(cardinality)]
    if likeness is None or not sides:
        return weights
    weights = weights.clip(-200, 300)
    ranks = weights / 2 + _LIKENESS_BITS * likeness
    return ranks + np.min([_pooled(ends, weights) - _pooled(ends, ranks) for ends in sides], axis=0)


def compete(pairs: Pairs, weights: Floats, cardinality: Cardinality, rounds: int = 20) -> Floats:
    """Each pair's probability, by belief propagation; `weights` are against staying alone."""
    odds = np.exp2(weights.clip(-400, 400))
    if cardinality != "one-to-one":
        taken = {"many-to-one": pairs.left, "one-to-many": pairs.right}.get(cardinality)
        return odds / (1 + odds + (0 if taken is None else sum_of_others(taken, odds)))
    # How free each pair's right record is, and how much its left record wants it.
    free = np.ones(pairs.size)
    for _ in range(rounds):
        wanted = odds / (1 + sum_of_others(pairs.left, odds * free))
        free = 1 / (1 + sum_of_others(pairs.right, wanted))
    return odds * free / (1 + odds * free + sum_of_others(pairs.left, odds * free))


def settle(pairs: Pairs, weights: Floats, cardinality: Cardinality) -> Floats:
    """Like `compete`, but exact in small knots: propagation is far too sure about twins."""
    chances = compete(pairs, weights, cardinality)
    if cardinality != "one-to-one" or not pairs.size:
        return chances.round(_DIGITS)
    # Once sure links are set aside, what is left falls into small knots.
    nodes = int(pairs.right.max()) + 1
    best = np.full(nodes, -np.inf)
    np.maximum.at(best, np.concatenate(pairs), np.tile(weights, 2))
    live = (chances > 1e-4) | (weights > np.maximum(np.minimum(*best[np.stack(pairs)]) - 8, 0))
    live = np.flatnonzero(live)
    knots = connect(nodes, *pairs.take(live))[0][pairs.left[live]]
    order = np.argsort(knots, kind="stable")
    live, offsets = live[order], np.flatnonzero(np.diff(knots[order], prepend=-1, append=nodes))
    exact = chances[live]
    refine(*pairs.take(live), weights[live], offsets, exact)
    chances[live] = exact
    return chances.round(_DIGITS)


def single_sides(cardinality: Cardinality) -> list[int]:
    """The sides, 0 for left and 1 for right, whose records have at most one link."""
    return [0] * cardinality.endswith("one") + [1] * cardinality.startswith("one")


def given_refusals(
    pairs: Pairs, chances: Floats, refused: Bools, cardinality: Cardinality
) -> Floats:
    """Probabilities among rivals, once the refused ones have left their share to the others."""
    lost = np.zeros(pairs.size)
    for side in single_sides(cardinality):
        lost = np.maximum(lost, np.bincount(pairs[side], chances * refused)[pairs[side]])
    # A learner's probabilities do not quite add up, so a sliver never becomes a certainty.
    return chances / np.maximum(1 - lost, np.minimum(chances + 0.1, 1))


def between_groups(pairs: Pairs, groups: Indices) -> Pairs:
    """The pairs as a one-to-one problem, when a record has at most one partner in each group.

    Each end stands for a record and the other record's group. A record in no group has no rivals.
    """
    one, other = (np.where(groups[e] < 0, len(groups) + e, groups[e]) for e in pairs)
    lower = np.where(one < other, pairs.left << 32 | other, pairs.right << 32 | one)
    upper = np.where(one < other, pairs.right << 32 | one, pairs.left << 32 | other)
    left, right = (np.unique(ends, return_inverse=True)[1] for ends in (lower, upper))
    return Pairs(left, right + pairs.size)
