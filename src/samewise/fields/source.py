"""One input table, with the columns that a job looks at encoded."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from samewise.core.threads import in_parallel
from samewise.fields.cleaning import WITNESSES, is_placeholder
from samewise.fields.column import Column, absent, distinct, encode
from samewise.kernels.hashing import murmur3
from samewise.tables import Table, as_text


@dataclass(frozen=True)
class Source:
    rows: int
    columns: dict[str, Column]
    # Whether it is the right-hand table of a link.
    right: bool = False

    def led_by(self, witnesses: Mapping[str, pl.Series]) -> "Source":
        """The same rows, with these values first in their columns, even if no row has them."""

        def led(column: Column, first: pl.Series) -> Column:
            both = distinct(pl.concat([first, column.values]))
            return Column(column.spread(both.codes[len(first) :], -1), both.values)

        changed = {name: led(self.columns[name], first) for name, first in witnesses.items()}
        return replace(self, columns=self.columns | changed)


def choose_witnesses(values: pl.Series) -> pl.Series:
    """Of distinct values, those with the lowest hashes: the same however the rows are divided."""
    if len(values) <= WITNESSES:
        return values
    return values.gather(np.argpartition(murmur3(values)[:, 0], WITNESSES)[:WITNESSES])


def _without_zero_decimal(values: pl.Series) -> pl.Series:
    """pandas writes 1980.0 for a whole number in a column with gaps."""
    return values.str.replace(r"^([0-9]+)\.0$", "$1")


def encode_record(cells: Mapping[str, str | None]) -> Source:
    """One row, at the price of one column."""
    values = _without_zero_decimal(pl.Series("", list(cells.values()), pl.String))
    empty = is_placeholder(values).to_list()
    columns = {
        name: absent(1) if empty[place] is not False else encode(values[place : place + 1])
        for place, name in enumerate(cells)
    }
    return Source(1, columns)


def encode_table(table: Table, names: Iterable[str], *, right: bool = False) -> Source:
    def encode_column(name: str) -> Column:
        column = distinct(as_text(table.get_column(name)).alias(""))
        if column.values.str.ends_with(".0").any():
            column = column.map(_without_zero_decimal)
        real = ~is_placeholder(column.values).to_numpy()
        if real.all():
            return column
        codes = np.where(real, np.cumsum(real) - 1, -1).astype(np.int32)
        return Column(column.spread(codes, -1), column.values.filter(real))

    names = list(names)
    columns = dict(zip(names, in_parallel(encode_column, names), strict=True))
    return Source(table.height, columns, right)
