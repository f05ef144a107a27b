"""One door for every table that a user can hand over."""

import os
import stat
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.tables.delimited import read_delimited
from samewise.tables.excel import read_excel
from samewise.tables.formats import PathLike, as_path, format_of
from samewise.tables.frames import from_frame
from samewise.tables.limits import check_columns
from samewise.tables.records import read_json, read_json_lines


class _ForeignTable(Protocol):
    """A pandas or Arrow table, described without importing either library."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


TableLike: TypeAlias = PathLike | pl.DataFrame | pl.LazyFrame | _ForeignTable


def read_table(source: TableLike) -> pl.DataFrame:
    """Read a local file, whose suffix names its format, or a Polars, pandas or Arrow table."""
    path = as_path(source) if isinstance(source, str | os.PathLike) else None
    if path is not None:
        _check_file(path, str(source))
    read = _READERS[format_of(path).kind] if path else None
    # The readers say what is wrong with "it"; the name is added here, once.
    subject = f"Cannot read {path or 'the table'}"
    try:
        table = read(path.absolute()) if read and path else from_frame(source)
        check_columns(table.width)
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
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise SamewiseError(f"{subject}: {cause}. Check that Polars can load it.") from error
    return table


def _check_file(path: Path, typed: str) -> None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        cure = "Download it first." if "://" in typed else "Check the name and the folder."
        raise SamewiseError(f"Cannot read {typed}: there is no such file. {cure}") from None
    except OSError as error:
        raise SamewiseError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if stat.S_ISDIR(status.st_mode):
        raise SamewiseError(f"Cannot read {path}: it is a folder. Name a file inside it.")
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


_READERS = {
    "delimited": read_delimited,
    "json": read_json,
    "jsonl": read_json_lines,
    "parquet": _read_parquet,
    "excel": read_excel,
}
