"""Several tables as one."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from samewise.tables.text import as_text


def stack(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The rows of all the tables, in order, under the union of their columns."""
    if len(tables) < 2:
        return tables[0] if tables else pl.DataFrame()
    columns: defaultdict[str, list[pl.Series]] = defaultdict(list)
    for table in tables:
        for column in table:
            columns[column.name].append(column)
    types = {name: _common_type(parts) for name, parts in columns.items()}
    aligned = [
        table.with_columns(_converted(column, types[column.name]) for column in table)
        for table in tables
    ]
    return pl.concat(aligned, how="diagonal")


def _common_type(parts: list[pl.Series]) -> pl.DataType:
    # A column with no values has whatever type its reader guessed, so it gets no say.
    types = {part.dtype for part in parts if part.null_count() < len(part)} or {parts[0].dtype}
    if len(types) == 1:
        return types.pop()
    if all(
        dtype.is_integer() and dtype not in (pl.UInt64, pl.Int128, pl.UInt128) for dtype in types
    ):
        return pl.Int64()
    return pl.String()


def _converted(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    if column.dtype == dtype:
        return column
    if column.null_count() == len(column):
        return pl.Series(column.name, dtype=dtype).clear(len(column))
    return as_text(column) if dtype == pl.String else column.cast(dtype)
