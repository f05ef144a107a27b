"""A table that is compressed column by column, so that a stage unpacks only what it reads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from samewise.core.spool import compressed, restored


@dataclass(frozen=True)
class Packed:
    columns: Mapping[str, bytes]

    def __or__(self, table: pl.DataFrame) -> "Packed":
        """With the table's columns too, in place of any that have their names."""
        return Packed({**self.columns, **pack(table).columns})

    def unpack(self, names: Iterable[str]) -> pl.DataFrame:
        """Those of the named columns that are here."""
        there = (name for name in dict.fromkeys(names) if name in self.columns)
        return pl.DataFrame([restored(self.columns[name]) for name in there])


def pack(table: pl.DataFrame) -> Packed:
    return Packed({column.name: compressed(column) for column in table})
