"""Running a job that does not fit in memory on one machine, a few shards at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from shutil import disk_usage
from tempfile import gettempdir
from typing import Any

import numpy as np
import polars as pl

from samewise.core.arrays import Rows
from samewise.core.errors import SamewiseError
from samewise.core.extras import needing
from samewise.core.threads import batches, thread_count
from samewise.engines.disk import Disk
from samewise.jobs.inputs import Opened
from samewise.jobs.job import Job
from samewise.jobs.memory import BASE, Needs, spelled
from samewise.jobs.sharded.inputs import Read, named_rows
from samewise.jobs.sharded.outcome import NeedsMemory, Outcome
from samewise.jobs.sharded.recipes import recipe_for
from samewise.tables import PathLike, Table, check_output, in_memory, write_table
from samewise.tables.limits import check_cells
from samewise.tables.reading import reading
from samewise.tables.scanning import PIECE_ROWS
from samewise.tables.scans import Scan, pieces, select, specimen_of

# A task holds its rows in several forms, and also the rows that they are paired with.
_MEMORY_FOR_A_TASK, _DISK = 4, 2
# Larger shards are no quicker. Smaller ones make too many parcels, one for every two shards.
MOST_ROWS, _MOST_SHARDS = 1_000_000, 1000


@dataclass(frozen=True)
class DiskResult(Outcome):
    inputs: Sequence[PathLike] = field(repr=False)

    @cached_property
    def table(self) -> pl.DataFrame:
        return in_memory(self._scan)

    @cached_property
    def _scan(self) -> Scan:
        specimen = self.shards.collect_one(0, specimen_of)
        height = self.summary["links" if self.model.job == "link" else "records"]
        return Scan(specimen, height, lambda names: (select(one, names) for one in self.shards))

    def to_pandas(self) -> Any:
        with needing("pandas"):
            return self.table.to_pandas()

    def write(self, path: PathLike) -> None:
        check_output(path, self.inputs)
        write_table(self._scan, path)


def _refusal(needs: Needs, allowed: float, obstacle: str) -> SamewiseError:
    return SamewiseError(
        f"This job would take about {spelled(needs.at_once)} of memory, and may use "
        f"{spelled(allowed)}. {obstacle}, or allow more with --memory. Beyond one machine, "
        "--engine spark runs it on a cluster."
    )


def _disk_for(needs: Needs, allowed: float) -> Disk:
    if BASE + needs.searching > allowed:
        raise _refusal(needs, allowed, "Text search needs most of that. Give --block rules")
    free, wanted = disk_usage(gettempdir()).free, _DISK * needs.rows * needs.for_a_row
    if wanted > free:
        lack = f"In shards it needs {spelled(wanted)} in {gettempdir()}, which has {spelled(free)}"
        raise _refusal(needs, allowed, f"{lack}. Set TMPDIR to a larger disk")
    held = int((allowed - BASE) / (_MEMORY_FOR_A_TASK * needs.for_a_row))
    fewest = -(-needs.rows // _MOST_SHARDS)
    if held < fewest:
        raise _refusal(needs, allowed, "That is too little even for shards. Split the table")
    tasks = min(thread_count(), held // fewest)
    return Disk(max(min(held // tasks, MOST_ROWS), fewest), tasks)


def _in_pieces(disk: Disk, one: Opened) -> Read:
    def numbered(_place: int, table: Table) -> Iterator[tuple[pl.DataFrame, Rows]]:
        start = 0
        for piece in pieces(table):
            with reading(one.name):
                check_cells(piece)
            for batch in batches(piece.height, PIECE_ROWS):
                yield piece[batch], start + np.arange(batch.start, batch.stop)
            start += piece.height

    found = disk.spread([one.stored]).each(numbered)
    return Read(one.name, found, specimen_of(one.stored), one.height)


def run(job: Job[Any], tables: Sequence[Opened], needs: Needs, allowed: float) -> DiskResult:
    try:
        recipe = recipe_for(job, "memory", "threads")
    except NeedsMemory as what:
        raise _refusal(needs, allowed, f"{what} needs all of it at once. Leave that out") from None
    disk = _disk_for(needs, allowed)
    found = recipe(partial(named_rows, disk, [_in_pieces(disk, one) for one in tables]), job.clock)
    figures = found.summary | {
        "shards": found.shards.count,
        "seconds": job.clock.seconds,
        "provenance": job.outputs.request.provenance(found.model),
    }
    result = DiskResult(
        found.shards, found.model, figures, [one.path for one in tables if one.path]
    )
    if job.outputs.table is not None:
        with job.clock.stage("write"):
            result.write(job.outputs.table)
    job.outputs.write_texts(result.model, result.summary)
    return result
