"""A job's tables, cut into shards of consecutive rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from samewise.core.arrays import Rows
from samewise.engines.sharded.packed import Packed, pack
from samewise.engines.sharded.shards import Cluster, Shards, take
from samewise.jobs.inputs import id_column
from samewise.jobs.options import Options
from samewise.jobs.sharded.shares import Share, identities
from samewise.tables.scans import Scan


@dataclass(frozen=True)
class Read:
    """A table as an engine has read it."""

    name: str
    # Pieces of any size, each with the position of its first row.
    pieces: Shards[tuple[pl.DataFrame, int]]
    # One row with all the columns, in the types that hold every piece's values.
    specimen: pl.DataFrame
    height: int


@dataclass(frozen=True)
class Inputs:
    # Each shard has a share of every table, which may be empty.
    shards: Shards[list[Share]]
    heights: list[int]
    columns: list[list[str]]


# Reads a job's tables, given the options that say what names their rows, and whether it is a link.
Reader = Callable[[Options, bool], Inputs]


class _Piece(NamedTuple):
    table: int
    start: int
    rows: Packed


def _bounds(heights: Sequence[int], count: int, link: bool) -> list[Rows]:
    """For each table, the position at which each shard starts, and the end.

    The shards follow the order of the output: stacked tables come one after another, while each
    side of a link is spread over all the shards.
    """
    steps = np.arange(count + 1)
    if link:
        return [height * steps // count for height in heights]
    stacked, starts = sum(heights) * steps // count, np.cumsum(heights) - heights
    return [(stacked - start).clip(0, n) for start, n in zip(starts, heights, strict=True)]


def _cut(
    table: int, bounds: Rows, _shard: int, piece: tuple[pl.DataFrame, int]
) -> Iterator[tuple[int, _Piece]]:
    rows, start = piece
    for shard, (first, end) in enumerate(pairwise((bounds - start).clip(0, rows.height).tolist())):
        if first < end:
            yield shard, _Piece(table, start + first, pack(take(rows, slice(first, end))))


def _unpacked(pieces: Sequence[Packed], names: Sequence[str]) -> Iterator[pl.DataFrame]:
    return (piece.unpack(names) for piece in pieces)


def in_shards(cluster: Cluster, tables: Sequence[Read], options: Options, link: bool) -> Inputs:
    """What `identify` is on one machine."""
    heights = [one.height for one in tables]
    count = cluster.shards_for(sum(heights))
    bounds = _bounds(heights, count, link)
    names, specimens = [one.name for one in tables], [one.specimen for one in tables]
    ids = [id_column(specimen, place, options) for place, specimen in enumerate(specimens)]

    def share(table: int, shard: int, arrived: list[_Piece]) -> Share:
        start, end = bounds[table][shard : shard + 2].tolist()
        own = sorted((piece for piece in arrived if piece.table == table), key=lambda p: p.start)
        rows = Scan(specimens[table], end - start, partial(_unpacked, [one.rows for one in own]))
        stored = rows if heights[table] else specimens[table].clear()
        return Share(names[table], stored, ids[table], np.empty((0, 2), np.uint64), start=start)

    def shares(shard: int, arrived: list[_Piece]) -> list[Share]:
        return [share(table, shard, arrived) for table in range(len(names))]

    def identified(own: list[Share], found: pl.DataFrame) -> list[Share]:
        each = np.split(found.to_numpy(order="c"), np.cumsum([one.height for one in own])[:-1])
        return [replace(one, identities=hashes) for one, hashes in zip(own, each, strict=True)]

    first, *others = (
        one.pieces.flat_map(partial(_cut, place, bounds[place])) for place, one in enumerate(tables)
    )
    shards = first.union(others).exchange(count, lambda _, sent: [sent]).map_indexed(shares)
    shards = shards.zip(identities(shards), identified).persist()
    return Inputs(shards, heights, [specimen.columns for specimen in specimens])
