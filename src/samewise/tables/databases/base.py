"""What each kind of database does for `access`, and what they share."""

import csv
from collections.abc import Hashable, Iterable
from typing import Any, Protocol, TypeAlias

import polars as pl

# A table's name, after its schema's if one is given.
Name: TypeAlias = tuple[str, ...]


class Database(Protocol):
    """A connection with one transaction open."""

    # The statement that empties a table and touches no other.
    emptying: str

    def execute(self, statement: str) -> Any: ...

    def tables(self) -> list[str]:
        """Every table and view, as a URL would name it."""

    def columns(self, name: Name) -> dict[str, str]:
        """Each column's declared type, in lower case; nothing if there is no such table."""

    def footprint(self, name: Name) -> set[Hashable]:
        """The stored tables behind a table or view, the same however a URL spells them."""

    def read(self, name: Name) -> pl.DataFrame: ...

    def stored(self, column: pl.Series, declared: str) -> tuple[pl.Series, str]:
        """The column as `insert` takes it, and its SQL type: `declared`, if it has that one."""

    def insert(self, name: Name, table: pl.DataFrame) -> None: ...


def split_name(text: str) -> Name:
    """`schema.table`, where double quotes keep a dot inside a name."""
    return tuple(next(csv.reader([text], delimiter=".")))


def quoted(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(quoted, names))


def if_lossless(raw: pl.Series, typed: pl.Series) -> pl.Series:
    """`typed`, unless a value did not convert, as the date `infinity` does not."""
    return typed if typed.null_count() == raw.null_count() else raw


def parsed(text: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Text in ISO or SQL form under a type, with null for what is not of that type."""
    if dtype == pl.Date:
        return text.str.to_date("%Y-%m-%d", strict=False)
    if dtype == pl.Time:
        return text.str.to_time("%H:%M:%S%.f", strict=False)
    if isinstance(dtype, pl.Datetime):
        form = "%Y-%m-%d %H:%M:%S%.f" + ("%#z" if dtype.time_zone else "")
        return text.str.to_datetime(form, time_unit="us", strict=False)
    return text.cast(dtype, strict=False)
