"""One door for every table that a user can hand over."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.core.threads import in_parallel
from samewise.tables import databases
from samewise.tables.codebook import Codebook, combined
from samewise.tables.delimited import read_delimited
from samewise.tables.excel import read_excel
from samewise.tables.folders import as_one, is_many, parts_of
from samewise.tables.formats import PathLike, as_path, file_and_sheet, format_of, known_format
from samewise.tables.frames import from_frame
from samewise.tables.headers import warn_of_missing_header
from samewise.tables.labelled import read_codebook, read_labelled
from samewise.tables.limits import check_cells, check_columns
from samewise.tables.records import read_json, read_json_lines
from samewise.tables.urls import address_of, explained, is_url


class _ForeignTable(Protocol):
    """A pandas or Arrow table, described without importing either library."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


TableLike: TypeAlias = PathLike | pl.DataFrame | pl.LazyFrame | _ForeignTable


def read_table(source: TableLike) -> pl.DataFrame:
    """Read a file, a folder or glob of files, a database's table, or a table in memory."""
    if not isinstance(source, str | os.PathLike):
        return _checked("the table", partial(from_frame, source))
    if is_url(source):
        address = address_of(source)
        with explained(address, "read"):
            return _checked(address.name, partial(databases.read, address))
    path = as_path(source)
    if not is_many(path):
        return _read_file(path)
    parts = parts_of(path)
    tables = in_parallel(_read_file, [part.file for part in parts])
    return _checked(path, partial(as_one, parts, tables))


def codebook_of(source: TableLike) -> Codebook:
    """What a source that was read says about its columns, besides their values."""
    if not isinstance(source, str | os.PathLike):
        return {}
    if is_url(source):
        return databases.codebook(address_of(source))
    path = as_path(source)
    files = [part.file for part in parts_of(path)] if is_many(path) else [file_and_sheet(path)[0]]
    return combined([read_codebook(file) for file in files if format_of(file).kind in _LABELLED])


def _read_file(path: Path) -> pl.DataFrame:
    file, sheet = file_and_sheet(path)
    _check_file(file)
    read = partial(read_excel, sheet=sheet) if sheet else _READERS[format_of(file).kind]
    table = _checked(path, partial(read, file.absolute()))
    if format_of(file).kind in ("delimited", "excel"):
        warn_of_missing_header(table.columns, path.name)
    return table


def _checked(name: PathLike, read: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    with reading(name):
        table = read()
        check_columns(table.width)
        check_cells(table)
    return table


@contextmanager
def reading(name: PathLike) -> Iterator[None]:
    """The readers say what is wrong with "it"; the name is added here, once."""
    subject = f"Cannot read {name}"
    try:
        yield
    except SamewiseError as error:
        raise SamewiseError(f"{subject}: {error}") from error.__cause__
    except OSError as error:
        raise SamewiseError(
            f"{subject}: {error.strerror or error}. Check that you can open it."
        ) from error
    except UnicodeEncodeError as error:
        raise SamewiseError(
            f"{subject}: {error.object[:40]!r} holds half of a Unicode character. Mend that value."
        ) from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise SamewiseError(f"{subject}: {cause}. Check that Polars can load it.") from error


def _check_file(path: Path) -> None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        if "#" in path.name and not known_format(path):
            format_of(path)  # explains how a database's table is named
        raise SamewiseError(
            f"Cannot read {path}: there is no such file. Check the name and the folder."
        ) from None
    except OSError as error:
        raise SamewiseError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if not stat.S_ISREG(status.st_mode):
        raise SamewiseError(f"Cannot read {path}: it is a pipe or a device. Save it as a file.")
    if not status.st_size:
        raise SamewiseError(f"Cannot read {path}: it is empty (0 bytes). Export or copy it again.")


def _read_parquet(path: Path) -> pl.DataFrame:
    try:
        with path.open("rb") as file:
            return pl.read_parquet(file)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise SamewiseError(
            "it is damaged, cut short, or not a Parquet file. "
            "Export it again, or give it the suffix of its real format."
        ) from error


_LABELLED = ("stata", "sas", "spss")
_READERS: dict[str, Callable[[Path], pl.DataFrame]] = {
    "delimited": read_delimited,
    "json": read_json,
    "jsonl": read_json_lines,
    "parquet": _read_parquet,
    "excel": read_excel,
    **dict.fromkeys(_LABELLED, read_labelled),
}
