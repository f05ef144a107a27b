"""Statements that move whole columns to and from a store's tables.

Columns travel as one JSON text, which Polars writes and both databases take apart, so that a
million rows are one statement and no Python loop.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from samewise.core.arrays import Array, Rows
from samewise.jobs.registry.schema import Layers, Table

# Each JSON text stays far below either database's limit on one value.
_MOST_VALUES, _MOST_BYTES = 1 << 20, 1 << 24

Values = pl.Series | Array


def _typed(text: Any, dtype: pl.DataType) -> Any:
    return sa.cast(text, sa.BigInteger) if dtype == pl.Int64 else text


def _given_values(dialect: str, dtype: pl.DataType) -> Any:
    """A column with the items of the statement's JSON array."""
    given: Any = sa.bindparam("given", type_=sa.Text)
    if dialect == "sqlite":
        return sa.func.json_each(given).table_valued("value", name="given").c.value
    items = sa.func.json_array_elements_text(sa.cast(given, sa.JSON))
    return _typed(items.table_valued("value", name="given").c.value, dtype)


def _given_rows(dialect: str, table: Table, names: Sequence[str]) -> dict[str, Any]:
    """A column for each member of the objects in the statement's JSON array."""
    given: Any = sa.bindparam("given", type_=sa.Text)
    if dialect == "sqlite":
        item = sa.func.json_each(given).table_valued("value", name="given").c.value
        return {name: sa.func.json_extract(item, f"$.{name}") for name in names}
    kinds = (sa.column(n, sa.BigInteger if table.schema[n] == pl.Int64 else sa.Text) for n in names)
    rows = sa.func.json_to_recordset(sa.cast(given, sa.JSON)).table_valued(*kinds, name="given")
    return dict(rows.render_derived(with_types=True).c.items())


def _among(dialect: str, table: Table, key: str) -> Any:
    given = sa.select(_given_values(dialect, table.schema[key])).scalar_subquery()
    if dialect == "sqlite":
        return table.clause.c[key].in_(given)
    # PostgreSQL follows an index for an array, where for a join it may read the whole table.
    return table.clause.c[key] == sa.any_(sa.func.array(given))


@cache
def _select(dialect: str, table: Table, names: tuple[str, ...], key: str | None) -> Any:
    statement = sa.select(*(table.clause.c[name] for name in names))
    return statement.where(_among(dialect, table, key)) if key else statement


@cache
def _ranges(dialect: str, table: Table, width: int) -> Any:
    start, (key,) = _given_values(dialect, pl.Int64()), table.clause.c
    inside = sa.select(sa.func.aggregate_strings(sa.cast(key, sa.Text), ","))
    inside = inside.where(key >= start, key < start + sa.literal_column(str(width)))
    each = sa.select(inside.correlate_except(table.clause).scalar_subquery().label("found"))
    found = each.add_columns(start.label("start")).subquery().c.found
    return sa.select(sa.func.aggregate_strings(found, ","))


def _arrays(values: Values) -> Iterator[str]:
    for start in range(0, len(values), _MOST_VALUES):
        part = values[start : start + _MOST_VALUES]
        items = part.to_list() if isinstance(part, pl.Series) else part.tolist()
        yield json.dumps(items, ensure_ascii=False)


def _objects(frame: pl.DataFrame) -> Iterator[str]:
    lines = frame.to_struct().struct.json_encode()
    pieces = np.cumsum(lines.str.len_bytes().to_numpy(), dtype=np.int64) // _MOST_BYTES
    starts = np.flatnonzero(np.diff(pieces, prepend=-1, append=-1))
    for start, stop in pairwise(starts):
        yield f"[{lines[start:stop].str.join(',').item()}]"


@dataclass(frozen=True)
class Sql:
    """The statements of one transaction."""

    connection: sa.Connection

    @property
    def _dialect(self) -> str:
        return self.connection.dialect.name

    def _each(self, statement: Any, texts: Iterator[str]) -> Iterator[sa.Result[Any]]:
        return (self.connection.execute(statement, {"given": text}) for text in texts)

    def _run(self, statement: Any, texts: Iterator[str]) -> None:
        for result in self._each(statement, texts):
            result.close()

    def select(self, table: Table, *names: str, **where: Values) -> pl.DataFrame:
        """These columns, or all; of the rows whose one named column is among distinct values."""
        names = names or tuple(table.schema)
        statement = _select(self._dialect, table, names, next(iter(where), None))
        if where:
            results = self._each(statement, _arrays(*where.values()))
        else:
            results = iter([self.connection.execute(statement)])
        columns = [pl.Series(name, dtype=table.schema[name]) for name in names]
        for rows in (rows for result in results for rows in result.partitions(1 << 16)):
            for column, cells in zip(columns, zip(*rows, strict=True), strict=True):
                column.append(pl.Series("", cells, column.dtype))
        return pl.DataFrame(columns)

    def ranges(self, layers: Layers, starts: Rows, width: int) -> Rows:
        """The numbers of a table of one column that lie less than `width` above a start."""
        statements = (_ranges(self._dialect, table, width) for table in layers)
        results = (one for each in statements for one in self._each(each, _arrays(starts)))
        texts = ",".join(filter(None, (result.scalar() for result in results)))
        return np.sort(np.fromstring(texts, np.int64, sep=","))

    def insert(self, table: Table, rows: pl.DataFrame) -> None:
        if rows.width == 1:
            given = {rows.columns[0]: _given_values(self._dialect, rows.dtypes[0])}
            texts = _arrays(rows.to_series().to_numpy())
        else:
            given, texts = _given_rows(self._dialect, table, rows.columns), _objects(rows)
        self._run(table.clause.insert().from_select(list(given), sa.select(*given.values())), texts)

    def update(self, table: Table, rows: pl.DataFrame) -> None:
        """Set the other columns, in the rows that the first column names."""
        given, key = _given_rows(self._dialect, table, rows.columns), rows.columns[0]
        statement = table.clause.update().where(table.clause.c[key] == given.pop(key))
        self._run(statement.values(given), _objects(rows))

    def delete(self, table: Table, **where: Values) -> None:
        """Every row, or those whose one named column is among the values."""
        if not where:
            self.connection.execute(table.clause.delete())
        for key, values in where.items():
            statement = table.clause.delete().where(_among(self._dialect, table, key))
            self._run(statement, _arrays(values))

    def settle(self, layers: Layers) -> None:
        """Move the recent rows in among the others. The first column is the key."""
        recent, settled = (table.clause for table in layers)
        self.connection.execute(settled.delete().where(settled.c[0].in_(sa.select(recent.c[0]))))
        self.connection.execute(settled.insert().from_select(settled.c.keys(), recent.select()))
        self.delete(layers.recent)
