"""Shards as the partitions of an RDD. Spark redoes what a lost worker held."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any

from pyspark import RDD, StorageLevel
from pyspark.serializers import BatchedSerializer, CloudPickleSerializer
from pyspark.sql import SparkSession

from samewise.engines.sharded.shards import R, Shards, T, U

# A shard has about this many rows. It has fewer, down to `FEWEST_ROWS`, to keep each core busy.
ROWS, FEWEST_ROWS = 250_000, 20_000
# Spark zips only partitions that are batched alike.
_SINGLY = BatchedSerializer(CloudPickleSerializer(), 1)  # type: ignore[no-untyped-call]


@dataclass(frozen=True)
class SparkCluster:
    session: SparkSession
    # Runs before each task, to tell a worker of the kinds that were registered on the driver.
    setup: Callable[[], None]
    kept: list[RDD[Any]] = field(default_factory=list)

    def shards_for(self, rows: int) -> int:
        # Every shard sends something to every other, so in a huge job they grow too.
        size = max(ROWS, 40 * rows**0.5) if rows > 100 * ROWS else ROWS
        busy = min(self.session.sparkContext.defaultParallelism, rows // FEWEST_ROWS)
        return max(ceil(rows / size), busy, 1)

    def parallelize(self, items: Sequence[T]) -> Shards[T]:
        return Partitions(self, self.session.sparkContext.parallelize(items, len(items)))

    def release(self, but: Shards[Any] | None = None) -> None:
        for rdd in self.kept:
            if but is None or rdd is not rdd_of(but):
                rdd.unpersist()


def rdd_of(shards: Shards[T]) -> RDD[T]:
    assert isinstance(shards, Partitions)
    return shards.rdd


def _singly(shards: Shards[T]) -> RDD[T]:
    return rdd_of(shards)._reserialize(_SINGLY)


@dataclass(frozen=True)
class Partitions(Shards[T]):
    cluster: SparkCluster
    rdd: RDD[T]

    @property
    def count(self) -> int:
        return self.rdd.getNumPartitions()

    def map_partitions(self, work: Callable[[int, Iterable[T]], Iterable[R]]) -> Shards[R]:
        setup = self.cluster.setup

        def run(shard: int, values: Iterable[T]) -> Iterator[R]:
            # After each task a worker looks for cycles, which takes long among Numba's objects.
            gc.freeze()
            setup()
            yield from work(shard, values)

        return Partitions(self.cluster, self.rdd.mapPartitionsWithIndex(run))

    def zip(self, other: Shards[U], work: Callable[[T, U], R]) -> Shards[R]:
        both = Partitions(self.cluster, _singly(self).zip(_singly(other)))
        return both.map(lambda pair: work(*pair))

    def union(self, others: Sequence[Shards[T]]) -> Shards[T]:
        every = [_singly(one) for one in (self, *others)]
        return Partitions(self.cluster, self.rdd.context.union(every)) if others else self

    def exchange(
        self, count: int, send: Callable[[int, T], Iterable[tuple[int, R]]]
    ) -> Shards[list[R]]:
        sent = rdd_of(self.flat_map(send)).partitionBy(count, lambda shard: shard)
        return Partitions(self.cluster, sent.mapPartitions(lambda own: [[x for _, x in own]]))

    def persist(self) -> Shards[T]:
        rdd = _singly(self).persist(StorageLevel.DISK_ONLY)
        self.cluster.kept.append(rdd)
        return Partitions(self.cluster, rdd)

    def collect(self, summarise: Callable[[T], R]) -> list[R]:
        return rdd_of(self.map(summarise)).collect()

    def collect_one(self, shard: int, summarise: Callable[[T], R]) -> R:
        return self.rdd.context.runJob(rdd_of(self.map(summarise)), list, [shard])[0]

    def __iter__(self) -> Iterator[T]:
        return self.rdd.toLocalIterator()

    def reduce(self, merge: Callable[[T, T], T]) -> T:
        return self.rdd.treeReduce(merge)
