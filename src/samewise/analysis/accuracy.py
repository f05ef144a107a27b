"""Precision, recall and F1: of pairs, of each row's entity (B-cubed), and of whole entities."""

from typing import NamedTuple

import numpy as np
import polars as pl

from samewise.core.arrays import Array, Bools, Floats, Rows
from samewise.core.pairs import Pairs


class Accuracy(NamedTuple):
    """Numbers of pairs, counted or expected: links that are right, all links, and all matches."""

    right: float
    found: float
    true: float

    @property
    def false_links(self) -> float:
        return self.found - self.right

    @property
    def missed_links(self) -> float:
        return self.true - self.right

    @property
    def precision(self) -> float:
        return self.right / self.found if self.found else 1.0

    @property
    def recall(self) -> float:
        return self.right / self.true if self.true else 1.0

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.found + self.true) if self.found + self.true else 1.0


def tally(found: Bools, true: Bools) -> Accuracy:
    """From whether each pair is linked, and whether it is a match."""
    return Accuracy(*(int(np.count_nonzero(marks)) for marks in (found & true, found, true)))


def by_row(
    pairs: Pairs, found: Bools, true: Array, rows: int, weights: Floats | float = 1.0
) -> Floats:
    """For each row, its pairs that are right, found and true. `true` may be a probability."""
    ends, counts = np.concatenate(pairs), (found * true, found, true)
    return np.array([np.bincount(ends, np.tile(count * weights, 2), rows) for count in counts])


def overlaps(found: Array, true: Array) -> Rows:
    """For each row, three sizes: of what its found and true entity share, and of each of them."""
    both = pl.DataFrame({"found": found, "true": true})
    shared = both.select(pl.len().over("found", "true")).to_series().to_numpy()
    return np.array([shared, np.bincount(found)[found], np.bincount(true)[true]], np.int64)


def _codes(entities: pl.Series | Array) -> Rows:
    if isinstance(entities, pl.Series):
        entities = entities.rank("dense").fill_null(0).to_numpy()
    return entities.astype(np.int64)


def of_entities(found: pl.Series | Array, true: pl.Series | Array) -> Accuracy:
    """Count the pairs of two groupings of the same rows, as any ids or as an array of codes."""
    one, other = _codes(found), _codes(true)
    shared = np.unique(one << 32 | other, return_counts=True)[1]
    sizes = shared, np.bincount(one), np.bincount(other)
    return Accuracy(*(int(size @ (size - 1)) // 2 for size in sizes))


def b_cubed(sizes: Rows) -> Accuracy:
    """From `overlaps`: precision and recall of each row's entity, averaged over the rows."""
    if not sizes.size:
        return Accuracy(0, 0, 0)
    precision, recall = (sizes[0] / sizes[1:]).mean(axis=1).tolist()
    return Accuracy(precision * recall, recall, precision)


def exact_entities(sizes: Rows) -> Accuracy:
    """From `overlaps`: the entities with just the right rows, those found, and the true ones."""
    exact = (sizes == sizes[0]).all(axis=0)
    return Accuracy(*(round(shares.sum()) for shares in (exact / sizes[0], *1 / sizes[1:])))


def of_links(found: pl.DataFrame, true: pl.DataFrame) -> Accuracy:
    """Compare two tables of `left_id` and `right_id`."""
    ends = pl.col("left_id", "right_id").cast(pl.String)
    found, true = found.select(ends).unique(), true.select(ends).unique()
    return Accuracy(found.join(true, on=found.columns).height, found.height, true.height)
