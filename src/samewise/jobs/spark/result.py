"""What a job gives back from Spark, and writing it."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import DataType

from samewise.core.errors import SamewiseError
from samewise.engines.spark.failures import supervised
from samewise.engines.spark.frames import to_spark
from samewise.jobs.sharded.outcome import ShardedResult
from samewise.tables import PathLike, check_output, is_url, shown, write_table
from samewise.tables.formats import as_path, format_of
from samewise.tables.outputs import explained

_PART = re.compile(r"part-\d{5}\.[a-z.]+")


@dataclass(frozen=True)
class SparkResult(ShardedResult):
    _session: SparkSession = field(repr=False)
    # The types of the columns that came from Spark.
    _types: Mapping[str, DataType] = field(repr=False)

    @cached_property
    def table(self) -> DataFrame:
        return to_spark(self._session, self._outcome.shards, self._types)

    def to_pandas(self) -> Any:
        return self.table.toPandas()

    def write(self, path: PathLike) -> None:
        """Write a folder with a file for each shard, whole or not at all.

        The folder's suffix picks the files' format.
        """
        check_folder(path, self._inputs)
        folder, suffix = as_path(path).resolve(), _suffix(as_path(path))
        new, old = (folder.with_name(f".samewise-{os.urandom(8).hex()}.tmp") for _ in range(2))

        def write_part(shard: int, table: pl.DataFrame) -> str:
            name = f"part-{shard:05}{suffix}"
            write_table(table, new / name)
            return name

        written = self._outcome.shards.map_indexed(write_part)
        with explained(folder):
            try:
                # The new content of a private output must not be open to others, even for a moment.
                new.mkdir(0o700 if folder.exists() else 0o777)
                _keep_only(new, supervised(self._session, lambda: written.collect(str)))
                _swap(new, folder, old)
            finally:
                shutil.rmtree(new, ignore_errors=True)


def _suffix(folder: Path) -> str:
    pieces = folder.name.lower().split(".")
    return "." + ".".join(pieces[-2:] if format_of(folder).gzipped else pieces[-1:])


def _keep_only(folder: Path, names: Sequence[str]) -> None:
    """A worker that died while writing leaves a temporary file."""
    there = {file.name for file in folder.iterdir()}
    if not there >= set(names):
        raise SamewiseError(
            f"The workers' files did not reach {folder.parent}. "
            "Choose a folder that the driver and the workers share."
        )
    for name in there - set(names):
        (folder / name).unlink()


def _swap(new: Path, folder: Path, old: Path) -> None:
    if not folder.exists():
        new.rename(folder)
        return
    # Whoever could read the old output can read the new one, and nobody else.
    mode = folder.stat().st_mode & 0o777
    new.chmod(mode | (mode & 0o444) >> 2)
    folder.rename(old)
    try:
        new.rename(folder)
    finally:
        # Also where another run has put its own output there meanwhile.
        if not folder.exists():
            old.rename(folder)
        elif old.is_dir():
            shutil.rmtree(old)
        else:
            old.unlink()


def check_folder(path: PathLike, inputs: Sequence[PathLike]) -> None:
    """Refuse now what could not be written, and a folder that holds more than an earlier output."""
    if is_url(path):
        raise SamewiseError(
            f"Spark's workers write files, and {shown(path)} is a URL. "
            "In Python, write it with result.table.write."
        )
    folder = as_path(path)
    if format_of(folder, writing=True).kind not in ("parquet", "delimited", "jsonl"):
        raise SamewiseError(
            f"Cannot write {folder} from Spark, which writes a folder of parts. "
            "Use .parquet, .csv, .tsv or .jsonl."
        )
    if not folder.is_dir():
        check_output(folder, inputs)
        return
    with explained(folder):
        files = sorted(folder.iterdir())
    for file in files:
        if not _PART.fullmatch(file.name):
            raise SamewiseError(
                f"Cannot write {folder}: it is a folder that holds {file.name}, which is no part "
                "of an earlier output. Choose another name."
            )
        check_output(file, inputs)
