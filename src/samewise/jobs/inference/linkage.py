"""Two files and the scored pairs between them, from a result or from any tool's table."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real

import numpy as np
import polars as pl

from samewise.core.arrays import Array, Bools, Floats, Rows
from samewise.core.errors import SamewiseError
from samewise.core.model import Cardinality
from samewise.core.pairs import Pairs
from samewise.jobs.inputs import Input
from samewise.jobs.pipeline import THRESHOLD
from samewise.jobs.result import Result
from samewise.kernels.graphs import connect
from samewise.resolving.assignment import assign

# Rivals err together. They are grouped from this probability, up to this many records.
_RIVAL, _LARGEST_GROUP = 0.02, 40


@dataclass(frozen=True)
class LinkedFiles:
    files: tuple[Input, Input]
    # Each end counts the rows of its own file.
    pairs: Pairs
    chances: Floats
    linked: Bools
    threshold: float = THRESHOLD
    cardinality: Cardinality = "many-to-many"
    # For each file, the columns by which the records were linked.
    evidence: tuple[frozenset[str], frozenset[str]] = frozenset(), frozenset()
    # The sides whose unlinked rows are not at hand.
    partial: tuple[str, ...] = ()
    # The probability under which pairs were not kept.
    lowest: float = 0.0

    def take(self, order: Array) -> "LinkedFiles":
        pairs, chances, linked = self.pairs.take(order), self.chances[order], self.linked[order]
        return replace(self, pairs=pairs, chances=chances, linked=linked)

    def at(self, threshold: float) -> "LinkedFiles":
        """With the links that another threshold gives."""
        if not (isinstance(threshold, Real) and 0 < threshold <= 1):
            raise SamewiseError(f"--threshold is a probability above 0, not {threshold!r}.")
        linked = self.chances >= threshold
        # A tie goes to the present link, or else by lot. Row order must not decide: where both
        # files are sorted alike, it is right more often than the probabilities say.
        lots = np.random.default_rng(0).random(len(linked))
        gains = self.chances + 1e-7 * (3 * self.linked + lots)
        linked[linked] = assign(self.pairs.take(linked), gains[linked], self.cardinality)
        return replace(self, linked=linked, threshold=threshold)

    @cached_property
    def rival_groups(self) -> Rows:
        """For each left row, a code that it shares with the rows that compete for its partners."""
        near = np.flatnonzero(self.chances >= _RIVAL)
        near = near[np.argsort(-self.chances[near].astype(np.float32), kind="stable")]
        left, right = (one.height for one in self.files)
        pairs = self.pairs.take(near)
        return connect(left + right, pairs.left, pairs.right + left, _LARGEST_GROUP)[0]

    def column(self, side: int, name: str) -> pl.Series:
        return self.files[side].table.get_column(name)


def of_result(result: Result) -> LinkedFiles:
    if result.model.job != "link":
        raise SamewiseError(
            f"This needs the result of linking two files, not of {result.model.job}. "
            "Analyse each table of result.draws(m), and combine the estimates with sw.pool."
        )
    trace, fields = result._trace, result.model.fields
    (left, right), found = trace.inputs, trace.decided
    pairs = Pairs(found.pairs.left, found.pairs.right - left.height)
    on_left = {name for field in fields for one in field.left for name in one.values()}
    on_right = {
        name for field in fields for one in field.right or field.left for name in one.values()
    }
    files = LinkedFiles(
        (left, right),
        pairs,
        found.strengths.astype(np.float64),
        found.linked,
        result.model.threshold,
        result.model.cardinality,
        (frozenset(on_left & {*left.columns}), frozenset(on_right & {*right.columns})),
    )
    # In the order of the rows, so that a saved table gives the same figures.
    return files.take(np.argsort(pairs.packed()))
