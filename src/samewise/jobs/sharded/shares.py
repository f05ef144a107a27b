"""The input rows that a shard holds, and their identities."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from samewise.core.arrays import Rows
from samewise.core.errors import SamewiseError
from samewise.engines.sharded.shards import (
    Shards,
    Tables,
    address,
    partition,
    send_back,
    shard_of,
    take,
)
from samewise.jobs.inputs import Input, identities_in, identities_of, naming_text
from samewise.kernels.hashing import murmur3

_NO_ROWS = pl.DataFrame(schema={"sender": pl.Int64, "low": pl.UInt64, "high": pl.UInt64})


@dataclass(frozen=True)
class Share(Input):
    """The rows of one table that a shard holds."""

    # Where the first of them stands in the table.
    start: int = field(kw_only=True)

    @property
    def positions(self) -> Rows:
        return self.start + np.arange(self.height)

    @property
    def ids(self) -> pl.Series:
        return pl.Series(self.positions + 1) if self.id_column is None else super().ids


def origins(shard: int, shares: Sequence[Share]) -> pl.DataFrame:
    """Each row's `origin`, where its result is sent, and the two words of its identity."""
    low, high = identities_in(shares).T
    return pl.DataFrame({"origin": address(shard, np.arange(len(low))), "low": low, "high": high})


@dataclass(frozen=True)
class _Sent:
    """Some rows of one table."""

    name: str
    id_column: str | None
    stacked: bool
    rows: pl.DataFrame
    # Where each stands in its table, and its address in the shards.
    positions: Rows
    senders: Rows


@contextmanager
def renumbering(positions: Rows) -> Iterator[None]:
    """A complaint about a row of a shard names that row's place in the whole table."""
    try:
        yield
    except SamewiseError as error:
        own = re.compile(r"(^Row |' in row )(\d+)(?= of )")
        text = own.sub(lambda row: f"{row[1]}{positions[int(row[2]) - 1] + 1}", str(error), 1)
        raise SamewiseError(text) from None


def _send(count: int, shard: int, shares: list[Share]) -> Iterator[tuple[int, _Sent]]:
    before = 0
    for one in shares:
        table = one.table if one.id_column is None else one.ids.to_frame()
        hashes = murmur3(naming_text(table, one.id_column))[:, 0]
        if not hashes.all():
            # A row without its id is judged by its other cells.
            table = one.table
        for task, rows in partition(shard_of(hashes, count), count):
            if len(rows):
                sent = take(table, rows), one.start + rows, address(shard, before + rows)
                yield task, _Sent(one.name, one.id_column, len(shares) > 1, *sent)
        before += one.height


def _of_table(parts: Sequence[_Sent]) -> pl.DataFrame:
    # A part with all the columns goes first, and gives them their order.
    parts = sorted(parts, key=lambda part: -part.rows.width)
    positions = np.concatenate([part.positions for part in parts])
    order, first = np.argsort(positions, kind="stable"), parts[0]
    table = pl.concat([part.rows for part in parts], how="diagonal", rechunk=True)[order]
    with renumbering(positions[order]):
        low, high = identities_of(table, first.id_column, first.name, first.stacked).T
    senders = np.concatenate([part.senders for part in parts])[order]
    return pl.DataFrame({"sender": senders, "low": low, "high": high})


def _of_task(arrived: Sequence[_Sent]) -> pl.DataFrame:
    by_table = defaultdict(list)
    for part in arrived:
        by_table[part.name].append(part)
    return pl.concat([_NO_ROWS, *map(_of_table, by_table.values())])


def identities(shards: Shards[list[Share]]) -> Tables:
    """For each shard's rows, the `low` and the `high` word of their identities.

    Rows with the same id, or without ids the same cells, meet in one task, which sees the repeats.
    """
    count = shards.count
    return send_back(shards.exchange(count, partial(_send, count)).map(_of_task), count)
