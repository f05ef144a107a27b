"""DuckDB, through Arrow."""

import re
from collections.abc import Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.core.extras import needing
from samewise.tables.contents import head
from samewise.tables.databases.base import Name, listed, quoted, split_name
from samewise.tables.limits import outside_calendar
from samewise.tables.text import as_text

# Types that Polars has no match for.
_READ_AS_TEXT = re.compile(r"interval|bit$|bignum|varint|u?hugeint|time with time zone|union")
_KEPT = ("uuid", "json", "interval", "hugeint", "uhugeint")
_SETTINGS = """
    SET autoinstall_known_extensions = false; SET enable_progress_bar = false; SET TimeZone = 'UTC'
"""
_COLUMNS = """
    SELECT column_name, lower(data_type) FROM duckdb_columns()
    WHERE database_name = current_database() AND lower(schema_name) = lower(?)
        AND lower(table_name) = lower(?) ORDER BY column_index
"""
_TABLES = """
    SELECT if(table_schema = 'main', '', table_schema || '.') || table_name
    FROM information_schema.tables
"""


class DuckDB:
    emptying = "DELETE FROM"

    def __init__(self, connection: Any, file: Path) -> None:
        self._connection, self._file = connection, file

    def execute(self, statement: str) -> Any:
        return self._connection.execute(statement)

    def tables(self) -> list[str]:
        return [name for (name,) in self.execute(_TABLES).fetchall()]

    def columns(self, name: Name) -> dict[str, str]:
        return dict(self._connection.execute(_COLUMNS, ["main", *name][-2:]).fetchall())

    def footprint(self, name: Name) -> set[Hashable]:
        status = self._file.stat()
        behind = self._connection.get_table_names(f"FROM {quoted(*name)}", qualified=True)
        names = {split_name(table.lower()) for table in behind}
        return {(status.st_dev, status.st_ino, *("main", *one)[-2:]) for one in names}

    def read(self, name: Name) -> pl.DataFrame:
        types = self.columns(name)
        as_words = {column for column, kind in types.items() if _READ_AS_TEXT.match(kind)}
        table = self._select(name, as_words)
        endless = {column.name for column in table if outside_calendar(column)}
        return self._select(name, as_words | endless) if endless else table

    def _select(self, name: Name, as_words: set[str]) -> pl.DataFrame:
        cells = (
            f"{quoted(one)}::varchar AS {quoted(one)}" if one in as_words else quoted(one)
            for one in self.columns(name)
        )
        query = self._connection.sql(f"SELECT {', '.join(cells)} FROM {quoted(*name)}")
        # A view may take long, and a thread that is inside DuckDB does not notice Ctrl-C.
        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(query.pl)
            try:
                while wait([reading], timeout=0.2).not_done:
                    pass
            except BaseException:
                self._connection.interrupt()
                raise
        return reading.result()

    def stored(self, column: pl.Series, declared: str) -> tuple[pl.Series, str]:
        if column.dtype in (pl.Int128, pl.UInt128):  # Arrow has no such type
            return as_text(column), "hugeint" if column.dtype == pl.Int128 else "uhugeint"
        if column.dtype in (pl.Null, pl.Categorical, pl.Enum):
            column = as_text(column)
        if column.dtype == pl.String and declared in _KEPT:
            return column, declared
        empty = column.clear().to_frame("value").to_arrow()
        return column, str(self._connection.from_arrow(empty).types[0])

    def insert(self, name: Name, table: pl.DataFrame) -> None:
        rows = pl.DataFrame({str(place): column for place, column in enumerate(table)})
        self._connection.register("samewise rows", rows.to_arrow())
        self.execute(f'INSERT INTO {quoted(*name)} ({listed(table.columns)}) FROM "samewise rows"')


@contextmanager
def opened_duckdb(file: Path, writing: bool) -> Iterator[DuckDB]:
    with needing("databases"):
        import duckdb
        import pyarrow  # noqa: F401

    # DuckDB would take a CSV file for a database in memory, and lose what is written to it.
    if file.exists() and head(file, 12)[8:] != b"DUCK":
        raise SamewiseError("it is not a DuckDB file. For SQLite, write sqlite:///.")
    try:
        connection = duckdb.connect(file.absolute(), read_only=not writing)
    except duckdb.ConnectionException:
        # This process has the file open for writing, as a notebook may, and allows no other mode.
        connection = duckdb.connect(file.absolute())
    with connection:
        connection.execute(_SETTINGS)
        try:
            connection.begin()
            yield DuckDB(connection, file)
            connection.commit()
        except RuntimeError as error:
            # How DuckDB reports Ctrl-C in a statement.
            if isinstance(error.__cause__, KeyboardInterrupt | SystemExit):
                raise error.__cause__ from None
            raise
