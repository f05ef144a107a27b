"""Bringing together the pairs of each connected component, which a resolver must see whole.

Pairs are rows of `left` and `right`, the lower number first. Labels are rows of a `number` and the
`label` of its component, in the shard of that number.
"""

from functools import partial

import numpy as np
import polars as pl

from samewise.core.arrays import Rows
from samewise.engines.sharded.shards import Tables, fetch, gather, shard_of, shuffle, shuffle_by
from samewise.kernels.graphs import connect
from samewise.kernels.hashing import chained

# The most pairs that one task takes on.
MOST_PAIRS = 5_000_000


def ends(pairs: pl.DataFrame) -> Rows:
    return np.append(pairs["left"].to_numpy(), pairs["right"].to_numpy())


def _height(tables: Tables) -> int:
    return sum(tables.collect(len))


def _labels_of(numbers: pl.Series, labels: pl.DataFrame) -> pl.Series:
    """A number that has no label stands for itself."""
    found = numbers.to_frame("number").join(labels, "number", "left", maintain_order="left")
    return found["label"].fill_null(found["number"])


def _with_labels(tables: Tables, column: str, labels: Tables) -> Tables:
    """Each row gets the `label` of the number in `column`."""
    known = fetch(tables.map(lambda table: table[column].to_numpy()), labels)
    return tables.zip(known, lambda t, own: t.with_columns(label=_labels_of(t[column], own)))


def _union_find(pairs: pl.DataFrame) -> pl.DataFrame:
    numbers, places = np.unique(ends(pairs), return_inverse=True)
    groups = connect(len(numbers), places[: pairs.height], places[pairs.height :])[0]
    return pl.DataFrame({"number": numbers, "label": numbers[groups]})


def _lowest_neighbours(pairs: Tables, count: int) -> Tables:
    def offers(table: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({"number": ends(table), "label": np.tile(table["left"], 2)})

    offered = shuffle_by(pairs.map(offers), "number", count)
    return offered.map(lambda table: table.group_by("number").min()).persist()


def _contracted(pairs: Tables, labels: Tables) -> Tables:
    """The pairs between the labels of the pairs' ends."""

    def contract(table: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
        one, other = _labels_of(table["left"], known), _labels_of(table["right"], known)
        found = pl.DataFrame({"left": np.minimum(one, other), "right": np.maximum(one, other)})
        return found.filter(one != other)

    fewer = pairs.zip(fetch(pairs.map(ends), labels), contract)
    return shuffle_by(fewer, "right", labels.count).map(pl.DataFrame.unique).persist()


def _components(pairs: Tables, count: int) -> Tables:
    """The labels. While one task cannot hold the graph, each record joins its lowest neighbour."""
    if _height(pairs) <= MOST_PAIRS // 4:
        graph = gather(pairs.map(lambda table: table["left", "right"]))
        return shuffle_by(graph.map(_union_find), "number", count)
    lowest = _lowest_neighbours(pairs, count)
    return _with_labels(lowest, "label", _components(_contracted(pairs, lowest), count))


def _too_large(labelled: Tables, count: int) -> pl.Series:
    most = MOST_PAIRS
    sizes = shuffle_by(labelled.map(lambda table: table.group_by("label").len()), "label", count)
    found = sizes.collect(lambda table: table.group_by("label").sum().filter(pl.col("len") > most))
    return pl.concat(found)["label"]


def _without_weakest(large: pl.Series, labelled: pl.DataFrame) -> pl.DataFrame:
    """The large components lose a quarter of their pairs."""
    rank = pl.int_range(pl.len()).over("label", order_by=("weight", "left", "right"))
    weak = pl.col("label").is_in(large.implode()) & (4 * rank < pl.len().over("label"))
    return labelled.filter(~weak | pl.col("weight").is_infinite()).drop("label")


def by_component(pairs: Tables, count: int) -> tuple[Tables, int]:
    """Pairs with their `weight`, sorted, with each component in one of `count` shards.

    A component too large for a task loses its weakest pairs until it falls apart. The second
    result is how many were lost.
    """
    given = remaining = _height(pairs)
    while True:
        labelled = _with_labels(pairs, "left", _components(pairs, count))
        if remaining <= MOST_PAIRS:
            break
        labelled = labelled.persist()
        if not len(large := _too_large(labelled, count)):
            break
        pairs = labelled.map(partial(_without_weakest, large)).persist()
        remaining = _height(pairs)

    def task_of(table: pl.DataFrame) -> Rows:
        # Labels are low numbers, so their own shards would be the first few.
        return shard_of(chained("", (table["label"].to_numpy() + 1).view(np.uint64)), count)

    together = shuffle(labelled, count, task_of)
    together = together.map(lambda table: table.drop("label").sort("left", "right"))
    return together.persist(), given - remaining
