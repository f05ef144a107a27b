"""One input table, with the columns that a job looks at encoded."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.core.threads import in_parallel
from samewise.fields.cleaning import is_placeholder
from samewise.fields.column import Column, distinct
from samewise.tables import as_text


@dataclass(frozen=True)
class Source:
    rows: int
    columns: dict[str, Column]
    # Whether it is the right-hand table of a link.
    right: bool = False


def encode_table(table: pl.DataFrame, names: Iterable[str], *, right: bool = False) -> Source:
    def encode_column(name: str) -> Column:
        column = distinct(as_text(table.get_column(name)).alias(""))
        real = ~is_placeholder(column.values).to_numpy()
        if real.all():
            return column
        codes = np.where(real, np.cumsum(real) - 1, -1).astype(np.int32)
        return Column(column.spread(codes, -1), column.values.filter(real))

    names = list(names)
    columns = dict(zip(names, in_parallel(encode_column, names), strict=True))
    return Source(table.height, columns, right)
