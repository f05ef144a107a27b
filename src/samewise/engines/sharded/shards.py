"""Data in shards, one for each task, and the shuffles between them.

The methods are named after those of Spark's RDDs. But a shard usually holds a single value, such as
a whole Polars table, so the cluster has no cost for each row.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Generic, Protocol, TypeVar

import numpy as np
import polars as pl

from samewise.core.arrays import Array, Rows

T = TypeVar("T")
U = TypeVar("U")
R = TypeVar("R")

# Shards are numbered in 16 bits, which NumPy sorts in linear time.
MOST_SHARDS = 1 << 16


class Cluster(Protocol):
    """Spark, or the threads and the disk of one machine."""

    def shards_for(self, rows: int) -> int:
        """How many shards a table of this many rows should have."""

    def parallelize(self, items: Sequence[T]) -> "Shards[T]":
        """A shard for each item."""


class Shards(ABC, Generic[T]):
    """Values in shards. They are computed anew for each use, back to a `persist` or `exchange`."""

    @property
    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def map_partitions(self, work: Callable[[int, Iterable[T]], Iterable[R]]) -> "Shards[R]":
        """What `work` yields, given each shard's index and all its values."""

    @abstractmethod
    def zip(self, other: "Shards[U]", work: Callable[[T, U], R]) -> "Shards[R]":
        """Combine each value with its counterpart in `other`, which has as many shards."""

    @abstractmethod
    def union(self, others: Sequence["Shards[T]"]) -> "Shards[T]":
        """These shards, followed by those of the others."""

    @abstractmethod
    def exchange(
        self, count: int, send: Callable[[int, T], Iterable[tuple[int, R]]]
    ) -> "Shards[list[R]]":
        """Move what `send` yields to the shard that it names. Things arrive in no fixed order."""

    @abstractmethod
    def persist(self) -> "Shards[T]":
        """Hold the values on disk, for more than one use."""

    @abstractmethod
    def collect(self, summarise: Callable[[T], R]) -> list[R]:
        """Something small about each value, on the driver."""

    @abstractmethod
    def collect_one(self, shard: int, summarise: Callable[[T], R]) -> R: ...

    @abstractmethod
    def __iter__(self) -> Iterator[T]:
        """The values in order, on the driver, a shard at a time."""

    def reduce(self, merge: Callable[[T, T], T]) -> T:
        return reduce(merge, self)

    def flat_map(self, work: Callable[[int, T], Iterable[R]]) -> "Shards[R]":
        """What `work` yields, given each shard's index and each of its values."""
        return self.map_partitions(
            lambda shard, values: (result for value in values for result in work(shard, value))
        )

    def map_indexed(self, work: Callable[[int, T], R]) -> "Shards[R]":
        return self.flat_map(lambda shard, value: [work(shard, value)])

    def map(self, work: Callable[[T], R]) -> "Shards[R]":
        return self.flat_map(lambda _shard, value: [work(value)])


Tables = Shards[pl.DataFrame]


def address(shard: int, rows: Rows) -> Rows:
    """A number for each row that says which shard holds it. Addresses sort by shard, then row."""
    return shard << 32 | rows


def row_of(addresses: Array) -> Rows:
    return addresses & 0xFFFFFFFF


def shard_of(addresses: Array, count: int) -> Rows:
    """The shard of each address. Hashes in place of addresses are spread evenly."""
    return (addresses.view(np.int64) >> 32 & 0x3FFFFFFF) % count


def range_of(hashes: Array, count: int) -> Rows:
    """A shard for each hash, such that the shards are in the order of their hashes."""
    return ((hashes >> 32) * count >> 32).astype(np.int64)


def take(table: pl.DataFrame, rows: Rows | slice) -> pl.DataFrame:
    """Some rows, to be sent. Polars would pickle all the table's text with a nested column."""
    if not any(dtype.is_nested() for dtype in table.dtypes):
        return table[rows]
    copied = table[rows].write_ipc_stream(None, compat_level=pl.CompatLevel.oldest())
    return pl.read_ipc_stream(copied.getvalue())


def partition(shards: Array, count: int) -> Iterator[tuple[int, Rows]]:
    """Every shard, with the rows that `shards` assigns to it."""
    order = np.argsort(shards.astype(np.uint16), kind="stable")
    return enumerate(np.split(order, np.cumsum(np.bincount(shards, minlength=count)))[:count])


def shuffle(tables: Tables, count: int, to: Callable[[pl.DataFrame], Array]) -> Tables:
    """Send each row to the shard that `to` gives it."""

    def send(_shard: int, table: pl.DataFrame) -> Iterator[tuple[int, pl.DataFrame]]:
        table = table.rechunk()
        return ((shard, take(table, rows)) for shard, rows in partition(to(table), count))

    return tables.exchange(count, send).map(lambda parts: pl.concat(parts, rechunk=True))


def shuffle_by(tables: Tables, column: str, count: int) -> Tables:
    """Shuffle by a column of addresses or hashes."""
    return shuffle(tables, count, lambda table: shard_of(table[column].to_numpy(), count))


def gather(tables: Tables) -> Tables:
    """All the rows in one shard."""
    return shuffle(tables, 1, lambda table: np.zeros(table.height, np.int64))


def with_senders(tables: Tables) -> Tables:
    """Add each row's address as `sender`, so that `send_back` can return it after a shuffle."""

    def add(shard: int, table: pl.DataFrame) -> pl.DataFrame:
        return table.with_columns(sender=pl.Series(address(shard, np.arange(table.height))))

    return tables.map_indexed(add)


def send_back(tables: Tables, count: int) -> Tables:
    """Return rows to the `count` shards of their `sender`, in the order that they had there."""

    def in_order(table: pl.DataFrame) -> pl.DataFrame:
        if not table["sender"].is_sorted():
            table = table.sort("sender", maintain_order=True)
        return table.drop("sender")

    return shuffle_by(tables, "sender", count).map(in_order)


def fetch(wanted: Shards[Rows], tables: Tables) -> Tables:
    """For each shard, the rows of `tables` whose `number` it wants, in order of `number`.

    A `number` is an address in `tables`, though several rows may have the same.
    """

    def request(numbers: Rows) -> pl.DataFrame:
        return pl.Series("number", numbers).unique().sort().to_frame()

    def reply(requests: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
        return requests.join(table, "number", maintain_order="right")

    requests = shuffle_by(with_senders(wanted.map(request)), "number", tables.count)
    return send_back(requests.zip(tables, reply), wanted.count)
