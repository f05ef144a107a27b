"""Shards on one machine: they wait in temporary files, and a few at a time are in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

from samewise.core.spool import Spool
from samewise.core.threads import at_most, in_parallel
from samewise.engines.sharded.shards import R, Shards, T, U


@dataclass(frozen=True)
class Disk:
    rows_in_a_shard: int
    tasks_at_once: int

    def shards_for(self, rows: int) -> int:
        return max(ceil(rows / self.rows_in_a_shard), 1)

    def parallelize(self, items: Sequence[T]) -> Shards[T]:
        return _Tasks(self, [partial(iter, [item]) for item in items])


@dataclass(frozen=True)
class _Tasks(Shards[T]):
    disk: Disk
    # For each shard, the function that computes its values.
    tasks: Sequence[Callable[[], Iterable[T]]]

    @property
    def count(self) -> int:
        return len(self.tasks)

    def map_partitions(self, work: Callable[[int, Iterable[T]], Iterable[R]]) -> Shards[R]:
        def task(shard: int) -> Iterable[R]:
            return work(shard, self.tasks[shard]())

        return _Tasks(self.disk, [partial(task, shard) for shard in range(self.count)])

    def zip(self, other: Shards[U], work: Callable[[T, U], R]) -> Shards[R]:
        return self.map_partitions(lambda shard, own: map(work, own, _tasks(other)[shard]()))

    def union(self, others: Sequence[Shards[T]]) -> Shards[T]:
        return _Tasks(self.disk, [task for one in (self, *others) for task in _tasks(one)])

    def exchange(
        self, count: int, send: Callable[[int, T], Iterable[tuple[int, R]]]
    ) -> Shards[list[R]]:
        spool, inboxes = Spool(), [list[slice]() for _ in range(count)]
        stored = self.flat_map(send).collect(lambda sent: (sent[0], spool.put(sent[1])))
        for shard, place in stored:
            inboxes[shard].append(place)
        return self.disk.parallelize(inboxes).map(lambda inbox: list(map(spool.get, inbox)))

    def persist(self) -> Shards[T]:
        spool = Spool()
        stored = self._run(spool.put)
        return _Tasks(self.disk, [partial(map, spool.get, places) for places in stored])

    def collect(self, summarise: Callable[[T], R]) -> list[R]:
        return [one for own in self._run(summarise) for one in own]

    def collect_one(self, shard: int, summarise: Callable[[T], R]) -> R:
        return summarise(next(iter(self.tasks[shard]())))

    def __iter__(self) -> Iterator[T]:
        return (value for task in self.tasks for value in task())

    def _run(self, summarise: Callable[[T], R]) -> list[list[R]]:
        def run(task: Callable[[], Iterable[T]]) -> list[R]:
            # Threads of its own would multiply the memory that a task takes.
            with at_most(1):
                return list(map(summarise, task()))

        with at_most(self.disk.tasks_at_once):
            return in_parallel(run, self.tasks)


def _tasks(shards: Shards[T]) -> Sequence[Callable[[], Iterable[T]]]:
    assert isinstance(shards, _Tasks)
    return shards.tasks
