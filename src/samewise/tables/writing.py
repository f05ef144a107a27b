"""Writing a table in the format that its file's name asks for."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import IOBase, RawIOBase
from pathlib import Path
from typing import IO, Any, cast

import polars as pl
from polars.io.plugins import register_io_source

from samewise.core.errors import SamewiseError
from samewise.tables import databases
from samewise.tables.codebook import Codebook
from samewise.tables.formats import Format, PathLike, as_path, format_of
from samewise.tables.frames import without_objects
from samewise.tables.outputs import replacing
from samewise.tables.scans import Scan, Table, in_memory, pieces
from samewise.tables.stata import write_stata
from samewise.tables.text import as_whole_text, json_ready
from samewise.tables.urls import address_of, is_url, shown
from samewise.tables.workbook import write_excel


def write_table(
    table: Table, path: PathLike, codebook: Codebook | None = None, *, durable: bool = False
) -> None:
    """Write the whole table, or else leave what was at `path` untouched."""
    if not isinstance(table, pl.DataFrame | Scan):
        raise SamewiseError(
            f"Cannot write {shown(path)}: the table is of type {type(table).__name__}. "
            "Pass a Polars DataFrame."
        )
    table = table if isinstance(table, Scan) else without_objects(table)
    if is_url(path):
        databases.write(in_memory(table), address_of(path), codebook or {})
        return
    output = as_path(path)
    form = format_of(output, writing=True)
    with replacing(output, durable=durable) as temporary:
        try:
            _write(table, temporary, form, codebook or {})
        except SamewiseError as error:
            raise SamewiseError(f"Cannot write {output}: {error}") from None
        except pl.exceptions.PolarsError as error:
            # Polars reports a full disk this way too.
            cause = str(error).partition("\n")[0]
            raise SamewiseError(
                f"Cannot write {output}: {cause}. Check the free space, or try another format."
            ) from error


def _write(table: Table, path: Path, form: Format, codebook: Codebook) -> None:
    if form.kind == "stata":
        write_stata(in_memory(table), path, codebook)
        return
    if form.kind == "excel":
        write_excel(in_memory(table), path)
        return
    with _opened(path, form) as file:
        if form.kind == "parquet":
            _write_parquet(table, file)
        elif form.kind == "json":
            _for_json(in_memory(table)).write_json(cast(IOBase, file))
        elif form.kind == "jsonl":
            for piece in pieces(table):
                _for_json(piece).write_ndjson(file)
        else:
            # In a lone column, an empty cell written as nothing would be a blank line.
            empty = '""' if table.width == 1 else ""
            for place, piece in enumerate(map(_for_csv, pieces(table))):
                piece.write_csv(
                    file, include_header=place == 0, separator=form.separator, null_value=empty
                )


def _write_parquet(table: Table, file: IO[bytes]) -> None:
    # Polars would wrap an error of ours in one of its own.
    errors: list[SamewiseError] = []

    def source(*_wishes: object) -> Iterator[pl.DataFrame]:
        try:
            yield from pieces(table)
        except SamewiseError as error:
            errors.append(error)

    if isinstance(table, Scan):
        rows = register_io_source(source, schema=table.specimen.schema)
    else:
        rows = table.lazy()
    # As fast as Snappy, and a third smaller.
    rows.sink_parquet(file, compression="zstd", compression_level=1)
    if errors:
        raise errors[0]


class _Gzip(RawIOBase):
    """Unlike `gzip.GzipFile`, it has no buffer to complain of a full disk as it is collected."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.packer = file, zlib.compressobj(3, wbits=16 + zlib.MAX_WBITS)

    def write(self, data: Any) -> int:
        self.file.write(self.packer.compress(data))
        return len(data)


@contextmanager
def _opened(path: Path, form: Format) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        if not form.gzipped:
            yield file
            return
        packed = _Gzip(file)
        yield cast(IO[bytes], packed)
        file.write(packed.packer.flush())


def _for_csv(table: pl.DataFrame) -> pl.DataFrame:
    unwritable = (pl.Binary, pl.Duration, pl.BaseExtension)
    return table.with_columns(
        as_whole_text(column)
        for column in table
        if column.dtype.is_nested() or isinstance(column.dtype, unwritable)
    )


def _for_json(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(json_ready(column) for column in table)
