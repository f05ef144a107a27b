"""Opening files that are too large to be worth holding in memory."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from math import inf
from pathlib import Path

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.core.spool import Spool
from samewise.tables.delimited import delimited_pieces
from samewise.tables.folders import Part, as_one, is_many, parts_of, with_keys
from samewise.tables.formats import as_path, known_format
from samewise.tables.limits import check_columns
from samewise.tables.reading import TableLike, read_table, reading
from samewise.tables.scans import Scan, Table, specimen_of, stacked
from samewise.tables.urls import is_url

PIECE_ROWS = 1 << 17
# In memory, a table of text takes about this many times the bytes of its file.
_GROWTH = {"parquet": 6, "delimited": 2}
BYTES_FOR_A_CELL = 16


def open_table(source: TableLike, room: float) -> Table:
    """Like `read_table`, but Parquet and CSV files that would outgrow `room` bytes stay on disk."""
    if room == inf or not isinstance(source, str | os.PathLike) or is_url(source):
        return read_table(source)
    path = as_path(source)
    parts = parts_of(path) if is_many(path) else [Part(path, {})]
    if not all(_kind(part.file) in _GROWTH and os.path.isfile(part.file) for part in parts):  # noqa: PTH113
        return read_table(source)
    if sum(_bytes_in_memory(part.file) for part in parts) <= room:
        return read_table(source)
    if _kind(parts[0].file) == "parquet" and not any(part.keys for part in parts):
        scans = [_scan_parquet(part.file) for part in parts]
        if all(scan.columns == scans[0].columns for scan in scans):
            return stacked(scans)
    return _spooled(path, parts)


def file_pieces(file: Path) -> Iterator[pl.DataFrame]:
    """A file's rows in order, a piece at a time where its format allows."""
    kind = _kind(file) if os.path.isfile(file) and file.stat().st_size else None  # noqa: PTH113
    if kind == "parquet":
        yield from _scan_parquet(file).iter_slices()
    elif kind == "delimited":
        with reading(file):
            yield from delimited_pieces(file.absolute())
    else:
        yield read_table(file)


def _kind(file: Path) -> str | None:
    form = known_format(file)
    return form and form.kind


def _bytes_in_memory(file: Path) -> int:
    size = file.stat().st_size * _GROWTH[_kind(file) or ""]
    if _kind(file) != "parquet" or not size:
        return size
    # Parquet packs repeated values into next to nothing.
    frame, height = lazy_parquet(file)
    return max(size, height * len(frame.collect_schema()) * BYTES_FOR_A_CELL)


def lazy_parquet(file: Path) -> tuple[pl.LazyFrame, int]:
    frame = pl.scan_parquet(file.absolute(), glob=False, hive_partitioning=False)
    try:
        return frame, frame.select(pl.len()).collect().item()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        read_table(file)  # says what is wrong
        raise


def _state(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def _scan_parquet(file: Path) -> Scan:
    (frame, height), file = lazy_parquet(file), file.absolute()
    with reading(file):
        specimen, before = frame.head(1000).collect(), _state(file)
        check_columns(specimen.width)
    places = {name: place for place, name in enumerate(specimen.columns)}

    def read(names: Sequence[str]) -> Iterator[pl.DataFrame]:
        with reading(file):
            if _state(file) != before:
                raise SamewiseError("it has changed since the job began. Run the job again.")
            chosen = frame.select(pl.nth([places[name] for name in names]))
            yield from chosen.collect_batches(chunk_size=PIECE_ROWS)

    return Scan(specimen, height, read)


def _spooled(path: Path, parts: Sequence[Part]) -> Table:
    """Text is parsed once, and kept by column in a temporary file."""
    spool, stored, heights = Spool(), list[Scan](), Counter[Path]()
    for part in parts:
        for piece in file_pieces(part.file):
            # Under the specimen so far, a piece gets the names and types of those before it.
            before = [one.specimen for one in stored[-1:]]
            with reading(path):
                names = [Part(one.file, {}) for one in [parts[0]] * len(before) + [part]]
                piece = as_one(names, [*before, piece])
            specimen, piece = specimen_of(piece), piece[len(before) :]
            columns = {column.name: spool.put(column) for column in piece}
            stored.append(Scan(specimen, piece.height, partial(_columns_of, spool, columns)))
            heights[part.file] += piece.height
    return with_keys(stacked(stored), parts, list(heights.values()))


def _columns_of(
    spool: Spool, columns: dict[str, slice], names: Sequence[str]
) -> list[pl.DataFrame]:
    return [pl.DataFrame([spool.get(columns[name]) for name in names])]
