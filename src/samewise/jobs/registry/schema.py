"""A store's tables, and the migrations between their formats."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl
import sqlalchemy as sa

# The first takes a store from format 1 to 2, and so on. A new store starts in the last format.
MIGRATIONS: list[Callable[[sa.Connection], None]] = []

_METADATA = sa.MetaData()
# In SQLite, only a key declared as INTEGER is the row's own address.
_TYPES: dict[type, sa.types.TypeEngine[Any]] = {
    int: sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
    str: sa.Text(),
}
# Columns that hold values of the records, or hashes of them.
_PERSONAL = {"id", "digest", "cells", "parts", "entry", "value"}


@dataclass(frozen=True, eq=False)
class Table:
    clause: sa.Table
    schema: pl.Schema

    def empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self.schema)


class Layers(NamedTuple):
    """Rows that hashes scatter. In one large table, each batch would rewrite most of the pages.

    So batches go to a small table, whose rows count over those of the large one until they settle.
    """

    recent: Table
    settled: Table

    def layer(self, *, new: bool) -> Table:
        """Where rows go: in a `new` index, they have nothing to disturb."""
        return self.settled if new else self.recent


def _table(name: str, key: str = "", indexed: Collection[str] = (), **types: type) -> Table:
    name = f"samewise_{name}"
    columns = [
        sa.Column(column, _TYPES[kind], primary_key=column == key, autoincrement=False)
        for column, kind in types.items()
    ]
    indexes = [sa.Index(f"{name}_{column}", column, unique=column == "id") for column in indexed]
    return Table(sa.Table(name, _METADATA, *columns, *indexes), pl.Schema(types))


REGISTRY = _table("registry", format=int, state=str, model=str)
RECORDS = _table(
    "records",
    "number",
    ["id", "entity"],
    number=int,
    digest=int,
    source=str,
    id=str,
    entity=str,
    cells=str,
)
LABELS = _table("labels", indexed=["one", "other"], one=int, other=int, label=int)
BATCHES = _table("batches", "batch", batch=int, time=str, command=str, input=str, counts=str)
HISTORY = _table(
    "history", indexed=["old_id"], batch=int, old_id=str, new_id=str, event=str, records=int
)
# The rest is the index, which can be made again from the records.
CLEANED = _table("cleaned", "number", number=int, counted=int, parts=str)
KEYS = Layers(*(_table(name, "entry", entry=int) for name in ("recent_keys", "keys")))
COUNTS = Layers(
    *(_table(name, "value", value=int, holders=int) for name in ("recent_counts", "counts"))
)


def current_format() -> int:
    return 1 + len(MIGRATIONS)


def create_tables(connection: sa.Connection) -> None:
    _METADATA.create_all(connection, checkfirst=False)
    if connection.dialect.name == "postgresql":
        # The planner's statistics would keep samples of the values, also of removed records.
        for table in _METADATA.sorted_tables:
            for name in _PERSONAL.intersection(table.c.keys()):
                connection.exec_driver_sql(f"ALTER TABLE {table} ALTER {name} SET STATISTICS 0")
