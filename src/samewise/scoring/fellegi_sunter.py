"""The Fellegi-Sunter model, with three classes of pair: matches, near misses and unrelated ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samewise.core.arrays import Array, Bools, Floats
from samewise.core.model import CONTEXTS, Cardinality, Fit, Weights
from samewise.core.pairs import Shape
from samewise.core.protocols import MISSING, RARITIES, USUAL, Outcomes
from samewise.kernels.lookups import add_up

M, NEAR, U = range(3)
ALONE, AGREEING, DIFFERING = range(3)
LEVELS = MISSING + 1
# A cell is an outcome in a context.
CELLS = len(CONTEXTS) * LEVELS * RARITIES
VETO = 2.0**-200


@dataclass(frozen=True)
class Layout:
    """How the comparisons bear on each other."""

    # For each comparison and level, whether it counts as agreement.
    agrees: Bools
    parents: tuple[tuple[int, ...], ...]

    def cells(self, outcomes: Outcomes) -> Outcomes:
        cells = outcomes.copy()
        # As bits, any agreement (3) outranks any difference (1).
        says = np.repeat(np.where(self.agrees, 3, np.arange(LEVELS) < MISSING), RARITIES, axis=1)
        said = {
            parent: says[parent].astype(np.uint8).take(outcomes[parent])
            for parent in {parent for parents in self.parents for parent in parents}
        }
        offsets = np.array([ALONE, DIFFERING, 0, AGREEING], np.uint16) * (LEVELS * RARITIES)
        for row, parents in zip(cells, self.parents, strict=True):
            if parents:
                row += offsets.take(np.bitwise_or.reduce([said[parent] for parent in parents]))
        return cells

    def tables(self, chances: Floats) -> Floats:
        """For each comparison and cell, the bits for a match and for a near miss over unrelated.

        `chances` has axes for the comparison, context, level and class.
        """
        m, near, u = (chances[..., None, index] for index in (M, NEAR, U))
        # Chance agreement is likelier on a common value, unless a parent has accounted for it.
        by_value = self.agrees[:, None, :] & (np.arange(len(CONTEXTS)) != AGREEING)[:, None]
        commonness = np.where(by_value[..., None], 2.0 ** (np.arange(RARITIES) - USUAL), 1)
        near = np.minimum(near, u) * commonness + np.maximum(near - u, 0)
        bits = np.log2(np.stack([m / (u * commonness), near / (u * commonness)], axis=-1))
        bits[:, :, MISSING] = 0
        return np.asarray(bits.reshape(len(chances), CELLS, 2))


def layout_of(weights: Sequence[Weights]) -> Layout:
    agrees = np.zeros((len(weights), LEVELS), bool)
    for row, one in zip(agrees, weights, strict=True):
        row[: len(one.agrees)] = one.agrees
    places = {one.name: place for place, one in enumerate(weights)}
    parents = (tuple(places[name] for name in one.parents if name in places) for one in weights)
    return Layout(agrees, tuple(parents))


def prior_odds(matches: float, shape: Shape, cardinality: Cardinality) -> float:
    """The odds that a pair is a match, before looking, given that neither record is taken."""
    if shape.right is None or cardinality == "many-to-many":
        return matches / (max(shape.pairs - matches, 0) + 1)
    # "many-to-one" lets many left records share a right one, so it is the left that get taken.
    left = shape.left - matches * cardinality.endswith("one")
    right = shape.right - matches * cardinality.startswith("one")
    return matches / ((max(left, 0) + 1) * (max(right, 0) + 1))


@dataclass(frozen=True)
class FellegiSunter:
    layout: Layout
    tables: Floats
    prior: float
    # The share of non-matches that are near misses.
    near_share: float

    def weigh_cells(self, cells: Array) -> tuple[Floats, Floats]:
        """Each pair's match weight, and its chance of being a near miss if it is no match."""
        match, near = add_up(self.tables, cells)
        near = self.near_share * np.exp2(near.clip(-900, 900))
        either = near + (1 - self.near_share)
        return match + np.log2(self.prior / either), near / either

    def weigh(self, outcomes: Outcomes) -> Floats:
        return self.weigh_cells(self.layout.cells(outcomes))[0]

    def explain(self, outcomes: Outcomes) -> Floats:
        cells = self.layout.cells(outcomes).astype(np.int64)
        return np.take_along_axis(self.tables[..., 0], cells, axis=1)


def scorer(fit: Fit, names: Sequence[str], shape: Shape, cardinality: Cardinality) -> FellegiSunter:
    """A scorer for outcomes of the comparisons `names`, in a job of this shape."""
    by_name = {one.name: one for one in fit.weights}
    weights = [by_name[name] for name in names]
    chances = np.ones((len(weights), len(CONTEXTS), LEVELS, 3))
    for table, one in zip(chances, weights, strict=True):
        for rows, context in zip(table, CONTEXTS, strict=True):
            known = one.chances.get(context, one.chances["alone"])
            rows[: len(known.m)] = np.transpose([known.m, known.near, known.u])
    layout = layout_of(weights)
    # Another job is taken to have as many matches and near misses for each of its records.
    growth = min(
        now / max(then, 1)
        for now, then in zip(shape, fit.records, strict=True)
        if then is not None and now is not None
    )
    near_share = min(fit.near_misses * growth / max(shape.pairs, 1), 0.5)
    prior = prior_odds(max(fit.matches * growth, 1e-9), shape, cardinality)
    return FellegiSunter(layout, layout.tables(chances.clip(VETO)), prior, near_share)


def probability(weights: Floats) -> Floats:
    return 1 / (1 + np.exp2(-weights.clip(-900, 900)))
