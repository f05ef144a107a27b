"""The Fellegi-Sunter model, with two classes of near miss between matches and unrelated pairs.

Neighbours share a place or a family but not a name. Lookalikes share a name but nothing else that
identifies. Without these classes, fitting takes either for matches.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samewise.core.arrays import Array, Bools, Floats
from samewise.core.model import CONTEXTS, Cardinality, Fit, Weights
from samewise.core.pairs import Shape
from samewise.core.protocols import MISSING, RARITIES, USUAL, Outcomes
from samewise.kernels.lookups import add_up

M, NEIGHBOUR, LOOKALIKE, U = range(4)
ALONE, DIFFERING, CLOSE, AGREEING = range(4)
LEVELS = MISSING + 1
# A cell is an outcome in a context.
CELLS = len(CONTEXTS) * LEVELS * RARITIES
VETO = 2.0**-200


@dataclass(frozen=True)
class Layout:
    """How the comparisons bear on each other."""

    # For each comparison and level, the context that it gives to the comparison's children.
    says: Array
    parents: tuple[tuple[int, ...], ...]

    @property
    def agrees(self) -> Bools:
        return self.says == AGREEING

    @property
    def by_value(self) -> Bools:
        """Where chance agreement is likelier on a common value: unless a parent accounts for it."""
        return self.agrees[:, None, :] & (np.arange(len(CONTEXTS)) != AGREEING)[:, None]

    def cells(self, outcomes: Outcomes) -> Outcomes:
        cells = outcomes.copy()
        offsets = np.repeat(self.says.astype(np.uint16) * (LEVELS * RARITIES), RARITIES, axis=1)
        said = {
            parent: offsets[parent].take(outcomes[parent])
            for parent in {parent for parents in self.parents for parent in parents}
        }
        for row, parents in zip(cells, self.parents, strict=True):
            if parents:
                row += np.maximum.reduce([said[parent] for parent in parents])
        return cells

    def tables(self, chances: Floats) -> Floats:
        """For each comparison and cell, the bits for each other class over unrelated.

        `chances` has axes for the comparison, context, level and class.
        """
        m, neighbour, lookalike, u = np.moveaxis(chances[..., None], -2, 0)
        commonness = np.where(self.by_value[..., None], np.arange(RARITIES) - USUAL, 0)
        by_chance = np.minimum(neighbour / u, 1)
        bits = np.empty((*commonness.shape, 3))
        bits[..., M] = np.log2(m / u) - commonness
        bits[..., NEIGHBOUR] = np.log2(
            by_chance + (neighbour / u - by_chance) / np.exp2(commonness)
        )
        bits[..., LOOKALIKE] = np.log2(lookalike / u)
        bits[:, :, MISSING] = 0
        return bits.reshape(len(chances), CELLS, 3)


def layout_of(weights: Sequence[Weights]) -> Layout:
    says = np.full((len(weights), LEVELS), ALONE)
    for row, one in zip(says, weights, strict=True):
        row[: len(one.says)] = [CONTEXTS.index(said) for said in one.says]
    places = {one.name: place for place, one in enumerate(weights)}
    parents = (tuple(places[name] for name in one.parents if name in places) for one in weights)
    return Layout(says, tuple(parents))


def prior_odds(matches: float, shape: Shape, cardinality: Cardinality) -> float:
    """The odds that a pair is a match, before looking, given that neither record is taken."""
    if shape.right is None or cardinality == "many-to-many":
        return matches / (max(shape.pairs - matches, 0) + 4)
    # "many-to-one" lets many left records share a right one, so it is the left that get taken.
    left = shape.left - matches * cardinality.endswith("one")
    right = shape.right - matches * cardinality.startswith("one")
    return matches / ((max(left, 0) + 2) * (max(right, 0) + 2))


def near_shares(counts: Floats, shape: Shape) -> Floats:
    return np.minimum(counts / (shape.pairs + 4), 0.4)


@dataclass(frozen=True)
class FellegiSunter:
    layout: Layout
    tables: Floats
    prior: float
    # The shares of non-matches that are neighbours and lookalikes.
    near_shares: Floats

    def weigh_cells(self, cells: Array) -> tuple[Floats, Floats]:
        """Each pair's match weight, and its chance of being each near miss if it is no match."""
        bits = add_up(self.tables, cells)
        near = self.near_shares[:, None] * np.exp2(bits[NEIGHBOUR:].clip(-900, 900))
        otherwise = near[0] + near[1] + (1 - self.near_shares.sum())
        return bits[M] + np.log2(self.prior / otherwise), near / otherwise

    def weigh(self, outcomes: Outcomes) -> Floats:
        return self.weigh_cells(self.layout.cells(outcomes))[0]

    def explain(self, outcomes: Outcomes) -> Floats:
        cells = self.layout.cells(outcomes).astype(np.int64)
        return np.take_along_axis(self.tables[..., 0], cells, axis=1)


def scorer(fit: Fit, names: Sequence[str], shape: Shape, cardinality: Cardinality) -> FellegiSunter:
    """A scorer for outcomes of the comparisons `names`, in a job of this shape."""
    by_name = {one.name: one for one in fit.weights}
    weights = [by_name[name] for name in names]
    chances = np.ones((len(weights), len(CONTEXTS), LEVELS, 4))
    for table, one in zip(chances, weights, strict=True):
        for rows, context in zip(table, CONTEXTS, strict=True):
            known = one.chances.get(context, one.chances["alone"])
            rows[: len(known.m)] = np.transpose(
                [known.m, known.neighbours, known.lookalikes, known.u]
            )
    layout = layout_of(weights)
    # Another job is taken to have as many matches and near misses for each of its records.
    growth = min(
        now / max(then, 1)
        for now, then in zip((shape.left, shape.right), fit.records, strict=True)
        if then is not None and now is not None
    )
    near = near_shares(np.array([fit.neighbours, fit.lookalikes]) * growth, shape)
    prior = fit.boost * prior_odds(max(fit.matches * growth, 1e-9), shape, cardinality)
    return FellegiSunter(layout, layout.tables(chances.clip(VETO)), prior, near)


def probability(weights: Floats) -> Floats:
    return 1 / (1 + np.exp2(-weights.clip(-900, 900)))
