"""Reading a table on the workers, with the readers that one machine uses."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pyspark.sql import DataFrame

from samewise.core.errors import SamewiseError
from samewise.core.threads import batches
from samewise.engines.sharded.shards import Tables, take
from samewise.engines.spark import rdds
from samewise.engines.spark.frames import from_spark
from samewise.engines.spark.rdds import SparkCluster
from samewise.jobs.inputs import NO_TABLE
from samewise.jobs.sharded.inputs import Read
from samewise.tables import is_url, read_table, shown
from samewise.tables.folders import Part, as_one, is_many, parts_of
from samewise.tables.formats import as_path, known_format
from samewise.tables.scanning import file_pieces, lazy_parquet
from samewise.tables.scans import specimen_of


def check_inputs(tables: Sequence[Any]) -> None:
    if not tables:
        raise SamewiseError(NO_TABLE)
    for url in filter(is_url, tables):
        raise SamewiseError(
            f"Spark's workers read files, and {shown(url)} is a URL. "
            "Load it with spark.read, and pass that DataFrame."
        )


def _stretches(file: Path) -> Sequence[slice | None]:
    """Parquet can be read from the middle. Any other file is one task's."""
    form = known_format(file)
    height = lazy_parquet(file)[1] if form and form.kind == "parquet" else 0
    return batches(height, rdds.ROWS) if height > rdds.ROWS else [None]


def _read_stretch(_shard: int, task: tuple[Part, slice | None]) -> Iterator[pl.DataFrame]:
    part, rows = task
    if rows is None:
        return (as_one([part], [table]) for table in file_pieces(part.file))
    return iter([as_one([part], [read_table(lazy_parquet(part.file)[0][rows])])])


def _pieces(cluster: SparkCluster, source: Any) -> Tables:
    if isinstance(source, DataFrame):
        return from_spark(cluster, source)
    if not isinstance(source, str | os.PathLike):
        table = read_table(source)
        return cluster.parallelize([take(table, rows) for rows in batches(table.height, rdds.ROWS)])
    path = as_path(source).absolute()
    parts = parts_of(path) if is_many(path) else [Part(path, {})]
    tasks = [(part, rows) for part in parts for rows in _stretches(part.file)]
    return cluster.parallelize(tasks).flat_map(_read_stretch).flat_map(partial(_sliced, rdds.ROWS))


def _sliced(most: int, _shard: int, table: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Java holds no value of over 2 GB."""
    return (take(table, rows) for rows in batches(table.height, most))


def _together(name: str, tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return as_one([Part(Path(name), {})] * len(tables), tables)


def read_in_pieces(cluster: SparkCluster, source: Any, name: str) -> Read:
    tables = _pieces(cluster, source).persist()
    described = tables.map_indexed(lambda shard, table: (shard, table.height, specimen_of(table)))
    shards, heights, specimens = zip(*described.collect(tuple), strict=True)
    specimen = specimen_of(_together(name, specimens))
    starts = np.cumsum([0, *np.bincount(shards, heights, tables.count).astype(np.int64)])

    def aligned(shard: int, own: Iterable[pl.DataFrame]) -> Iterator[tuple[pl.DataFrame, int]]:
        start = int(starts[shard])
        for table in own:
            yield _together(name, [specimen, table])[1:], start
            start += table.height

    return Read(name, tables.map_partitions(aligned), specimen, sum(heights))
