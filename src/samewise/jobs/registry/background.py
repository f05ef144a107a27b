"""A fixed sample of the stored records, for the stages that judge a column as a whole."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from samewise.fields.cleaned import Cleaned
from samewise.fields.registry import kind_of
from samewise.jobs.registry.cells import table_of, unpacked_parts
from samewise.jobs.registry.schema import CLEANED, RECORDS
from samewise.jobs.registry.sql import Sql
from samewise.jobs.registry.state import State
from samewise.kernels.strings import pack
from samewise.kernels.vectors import Vocabulary, count_tokens

# Enough records to show how a column is written; and for texts, which runs of letters are common.
_SOME, _FOR_TEXTS = 24, 3000
_MOST_GONE = 100


@dataclass(frozen=True)
class Background:
    records: pl.DataFrame
    table: pl.DataFrame
    # Of a few of them, the cleaned parts; and of each column that is read as a whole, a few cells.
    parts: pl.Series
    witnesses: Mapping[str, pl.Series]
    # By field and part.
    vocabularies: Mapping[tuple[str, str], Vocabulary]

    def informed(self, field: Cleaned) -> Cleaned:
        """The field, with its tokens as rare as they are here."""
        parts = dict(field.parts)
        for weighed in field.kind.weighed:
            known = self.vocabularies[field.name, weighed.part]
            parts[weighed.part] = replace(parts[weighed.part], vocabulary=known)
        return replace(field, parts=parts)


def _vocabularies(parts: pl.Series, state: State) -> dict[tuple[str, str], Vocabulary]:
    found = {}
    for field in unpacked_parts(parts, state.fitted.fields):
        for weighed in field.kind.weighed:
            texts = field.parts[weighed.part].values
            found[field.name, weighed.part] = count_tokens(pack(texts, narrow=True), weighed.gram)
    return found


def background(sql: Sql, state: State) -> Background:
    fields = state.fitted.fields
    count = _FOR_TEXTS if any(kind_of(field.kind).weighed for field in fields) else 10 * _SOME
    # Numbers outlive their records, so more are asked for as more have gone.
    count *= min(round(state.numbered / max(state.records, 1)), _MOST_GONE)
    numbers = np.unique(np.linspace(0, state.numbered - 1, count, dtype=np.int64))
    records = sql.select(RECORDS, number=numbers).sort("number")
    parts = sql.select(CLEANED, number=numbers).sort("number")["parts"]
    table = table_of(records["cells"], state.columns)

    def some(values: pl.Series) -> pl.Series:
        return values.gather_every(1 + len(values) // _SOME)

    names = {name for field in fields if kind_of(field.kind).by_column for name in field.columns}
    witnesses = {name: some(table.get_column(name).drop_nulls()) for name in names}
    return Background(records, table, some(parts), witnesses, _vocabularies(parts, state))
