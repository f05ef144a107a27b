"""SQLite, where a column's declared type is only a hint at what it holds."""

import sqlite3
from collections.abc import Hashable
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from samewise.tables.databases.base import Name, if_lossless, listed, parsed, quoted
from samewise.tables.text import as_whole_text, timestamp_format
from samewise.tables.values import column_of

_TEMPORAL: dict[str, pl.DataType] = {
    "date": pl.Date(),
    "time": pl.Time(),
    "datetime": pl.Datetime("us"),
    "timestamp": pl.Datetime("us"),
    "timestamptz": pl.Datetime("us", "UTC"),
}
_CELLS_IN_BATCH, _CELLS_IN_STATEMENT = 30_000, 999


class SQLite:
    # Foreign keys are off unless a connection asks for them, so this cascades nowhere.
    emptying = "DELETE FROM"

    def __init__(self, connection: Any, file: Path) -> None:
        self._connection, self._file = connection, file

    def execute(self, statement: str) -> Any:
        return self._connection.execute(statement)

    def tables(self) -> list[str]:
        found = self.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
        return [name for (name,) in found if not name.startswith("sqlite_")]

    def columns(self, name: Name) -> dict[str, str]:
        if name[:-1] not in ((), ("main",)):
            return {}
        query = "SELECT name, lower(type) FROM pragma_table_xinfo(?) WHERE hidden != 1"
        return dict(self._connection.execute(query, name[-1:]))

    def footprint(self, name: Name) -> set[Hashable]:
        status = self._file.stat()
        tables = {name[-1]}

        def note(action: int, table: str, *_: object) -> int:
            if action == sqlite3.SQLITE_READ:
                tables.add(table)
            return sqlite3.SQLITE_OK

        # SQLite asks leave to read each table as it compiles a query.
        self._connection.set_authorizer(note)
        self.execute(f"SELECT * FROM {quoted(*name)} LIMIT 0")
        self._connection.set_authorizer(None)
        return {(status.st_dev, status.st_ino, table.lower()) for table in tables}

    def read(self, name: Name) -> pl.DataFrame:
        types = self.columns(name)
        batches = []
        with closing(self.execute(f"SELECT {listed(types)} FROM {quoted(*name)}")) as cursor:
            while rows := cursor.fetchmany(_CELLS_IN_BATCH // len(types)):
                cells = list(chain.from_iterable(rows))
                batches.append([column_of(cells[at :: len(types)]) for at in range(len(types))])
        return pl.DataFrame(
            {
                column: _typed(_joined([batch[place] for batch in batches], declared), declared)
                for place, (column, declared) in enumerate(types.items())
            }
        )

    def stored(self, column: pl.Series, declared: str) -> tuple[pl.Series, str]:
        dtype = column.dtype
        if dtype == pl.Boolean:
            return column.cast(pl.Int8), "BOOLEAN"
        if dtype.is_integer():
            column = if_lossless(column, column.cast(pl.Int64, strict=False))
            if column.dtype == pl.Int64:
                return column, "INTEGER"
        if dtype.is_float() or dtype == pl.Binary:
            return column, "REAL" if dtype.is_float() else "BLOB"
        if isinstance(dtype, pl.Datetime):
            text = column.dt.to_string(timestamp_format(dtype))
            return text, "TIMESTAMPTZ" if dtype.time_zone else "TIMESTAMP"
        # A DECIMAL column would round to a float, so decimals are text too.
        return as_whole_text(column), str(dtype).upper() if dtype in (pl.Date, pl.Time) else "TEXT"

    def insert(self, name: Name, table: pl.DataFrame) -> None:
        start = f"INSERT INTO {quoted(*name)} ({listed(table.columns)}) VALUES "
        row = f"({', '.join('?' * table.width)})"
        # Many rows in each statement halve the time.
        step = max(_CELLS_IN_STATEMENT // table.width, 1) * table.width
        for batch in table.iter_slices(_CELLS_IN_BATCH // table.width):
            cells = list(chain.from_iterable(zip(*(c.to_list() for c in batch), strict=True)))
            for at in range(0, len(cells), step):
                some = cells[at : at + step]
                self._connection.execute(start + ",".join([row] * (len(some) // table.width)), some)


def _joined(parts: list[pl.Series], declared: str) -> pl.Series:
    """One column from its batches, under the type that holds them all."""
    types = {part.dtype for part in parts if part.count()} or {_if_empty(declared)()}
    if len(types) > 1:
        return column_of(list(chain.from_iterable(parts)))
    dtype = types.pop()
    alike = [part if part.count() else pl.Series(dtype=dtype).clear(len(part)) for part in parts]
    return pl.concat([pl.Series(dtype=dtype), *alike], rechunk=True)


def _if_empty(declared: str) -> type[pl.DataType]:
    if "int" in declared or declared.startswith("bool"):
        return pl.Int64
    if declared.startswith(("real", "floa", "doub")):
        return pl.Float64
    return pl.Binary if declared == "blob" else pl.String


def _typed(column: pl.Series, declared: str) -> pl.Series:
    if declared.startswith("bool") and column.dtype == pl.Int64 and column.is_in([0, 1]).all():
        return column.cast(pl.Boolean)
    if declared in _TEMPORAL and column.dtype == pl.String:
        return if_lossless(column, parsed(column, _TEMPORAL[declared]))
    return column
