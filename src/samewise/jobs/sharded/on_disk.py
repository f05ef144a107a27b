"""Running a job that does not fit in memory on one machine, a few shards at a time."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from math import ceil
from shutil import disk_usage
from tempfile import gettempdir
from typing import Any

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.core.threads import thread_count
from samewise.engines.disk import Disk
from samewise.jobs.inputs import Opened, id_column, output_index
from samewise.jobs.job import Job, column_options
from samewise.jobs.memory import BASE, Needs, spelled
from samewise.jobs.sharded.inputs import Read, in_shards
from samewise.jobs.sharded.outcome import NeedsMemory, ShardedResult, files_read, write_outputs
from samewise.jobs.sharded.recipes import recipe_for
from samewise.jobs.trace import output_codebook
from samewise.tables import Codebook, PathLike, Table, check_output, in_memory, write_table
from samewise.tables.frames import to_pandas
from samewise.tables.limits import check_cells
from samewise.tables.reading import reading
from samewise.tables.scans import Scan, pieces, select, specimen_of

# Multiples of what the rows take in memory. A task holds its rows in several forms, and also the
# rows that they are paired with.
_MEMORY_FOR_A_TASK, _DISK_FOR_A_JOB = 4, 2
# A panel's rows move once, to their organization's shard.
_DISK_FOR_A_PANEL = 0.75
# Larger shards are no quicker. More of them are slow, as each sends something to every other.
_MOST_ROWS, _MOST_SHARDS = 1_000_000, 1000


@dataclass(frozen=True)
class DiskResult(ShardedResult):
    _codebook: Codebook = field(repr=False)
    _index: Any = field(repr=False)

    @cached_property
    def table(self) -> pl.DataFrame:
        return in_memory(self._scan)

    @cached_property
    def _scan(self) -> Scan:
        shards, height = self._outcome.shards, self._outcome.height
        specimen = shards.collect_one(0, specimen_of)
        return Scan(specimen, height, lambda names: (select(one, names) for one in shards))

    def to_pandas(self) -> Any:
        return to_pandas(self.table, self._index)

    def write(self, path: PathLike) -> None:
        check_output(path, self._inputs)
        write_table(self._scan, path, self._codebook)


def _shortage(needs: Needs, allowed: float) -> str:
    wanted = spelled(needs.at_once)
    return f"This job would take about {wanted} of memory, and may use {spelled(allowed)}."


def _refusal(needs: Needs, allowed: float, obstacle: str) -> SamewiseError:
    return SamewiseError(
        f"{_shortage(needs, allowed)} {obstacle}, or allow more with --memory. "
        "Beyond one machine, --engine spark runs it on a cluster."
    )


def _disk_for(needs: Needs, allowed: float, on_disk: float) -> Disk:
    room = allowed - BASE
    if needs.searching > room:
        raise _refusal(needs, allowed, "Text search needs most of that. Give --block rules")
    free, wanted = disk_usage(gettempdir()).free, on_disk * needs.rows * needs.for_a_row
    if wanted > free:
        lack = f"In shards it needs {spelled(wanted)} in {gettempdir()}, which has {spelled(free)}"
        raise _refusal(needs, allowed, f"{lack}. Set TMPDIR to a larger disk")
    # Tables that are in memory stay there. Their size is a guess, and no reason to refuse a job.
    room = max(room - needs.held, room / 4)
    rows_at_once = int(room / (_MEMORY_FOR_A_TASK * needs.for_a_row))
    fewest = ceil(needs.rows / _MOST_SHARDS)
    if rows_at_once < fewest:
        raise _refusal(needs, allowed, "That is too little even for shards. Split the table")
    tasks = min(thread_count(), rows_at_once // fewest)
    return Disk(max(min(rows_at_once // tasks, _MOST_ROWS), fewest), tasks)


def _read(disk: Disk, one: Opened) -> Read:
    def numbered(_shard: int, table: Table) -> Iterator[tuple[pl.DataFrame, int]]:
        start = 0
        for piece in pieces(table):
            with reading(one.name):
                check_cells(piece)
            yield piece, start
            start += piece.height

    found = disk.parallelize([one.stored]).flat_map(numbered)
    return Read(one.name, found, specimen_of(one.stored), one.height)


def _codebook(job: Job[Any], tables: Sequence[Opened], link: bool) -> Codebook:
    options = column_options(job.given)
    ids = [id_column(one.stored, place, options) for place, one in enumerate(tables)]
    return output_codebook([one.codebook for one in tables], ids, link)


def run(job: Job[Any], tables: Sequence[Opened], needs: Needs, allowed: float) -> DiskResult:
    try:
        recipe = recipe_for(job, "memory", "threads")
    except NeedsMemory as what:
        raise _refusal(needs, allowed, f"{what} needs all of it at once. Leave that out") from None
    is_panel = job.function.__name__ == "link_panel"
    disk = _disk_for(needs, allowed, _DISK_FOR_A_PANEL if is_panel else _DISK_FOR_A_JOB)
    if "memory" not in job.asked:
        warnings.warn(
            f"{_shortage(needs, allowed)} So it runs in shards in {gettempdir()}, which is slower "
            "and gives no estimates of error, pairs or explanations. --memory sets the limit.",
            stacklevel=4,
        )
    outcome = recipe(partial(in_shards, disk, [_read(disk, one) for one in tables]), job.clock)
    outcome.summary["shards"] = disk.shards_for(needs.rows)
    codebook = _codebook(job, tables, link=outcome.model.job == "link")
    result = DiskResult(outcome, files_read(job), codebook, output_index(tables))
    write_outputs(job, result)
    return result
