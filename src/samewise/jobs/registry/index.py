"""Keeping the index, which is the cleaned records, their blocks and the counts of their values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from samewise.core.arrays import Rows
from samewise.fields.cleaned import Cleaned
from samewise.jobs.registry import blocks, counts, keys
from samewise.jobs.registry.cells import cleaned_fields, packed_parts, unpacked_parts
from samewise.jobs.registry.schema import CLEANED, COUNTS, KEYS
from samewise.jobs.registry.sql import Sql
from samewise.jobs.registry.state import Index, State

# Recent rows settle once they are about this share of the index.
_RECENT_SHARE = 0.1


def _enter(sql: Sql, index: Index, fields: Sequence[Cleaned], numbers: Rows) -> Index:
    """Keep records' cleaned parts, and count their values."""
    if not len(numbers):
        return index
    counted, placeholders = counts.outliers(fields, len(numbers))
    parts = packed_parts(fields, len(numbers))
    rows = {"number": numbers, "counted": counted.astype(np.int64), "parts": parts}
    sql.insert(CLEANED, pl.DataFrame(rows))
    index = replace(index, placeholders=sorted({*index.placeholders, *placeholders}))
    return counts.count(sql, replace(index, recent=index.recent + len(numbers)), fields, counted, 1)


def extend(
    sql: Sql, state: State, fields: Sequence[Cleaned], rows: int, numbers: Rows
) -> tuple[State, blocks.Lookup]:
    """Look some rows up, and add the first of them to the index under these `numbers`."""
    new = [field.take(np.arange(len(numbers))) for field in fields]
    index = _enter(sql, state.index, new, numbers)
    lookup = blocks.look_up(sql, index, fields, rows)
    lookup.file(sql, numbers)
    if index.recent >= _RECENT_SHARE * state.records:
        for layers in (KEYS, COUNTS):
            sql.settle(layers)
        index = replace(index, recent=0)
    return replace(state, index=index), lookup


def withdraw(sql: Sql, state: State, numbers: Rows) -> Index:
    """Take every trace of some records out of the index."""
    stored = sql.select(CLEANED, number=numbers)
    if stored.is_empty():
        return state.index
    fields = unpacked_parts(stored["parts"], state.fitted.fields)
    sql.delete(CLEANED, number=numbers)
    blocks.unfile(sql, state.index, fields, stored["number"].to_numpy())
    return counts.count(sql, state.index, fields, stored["counted"].to_numpy() > 0, -1)


def rebuild(sql: Sql, state: State, numbers: Rows, table: pl.DataFrame) -> Index:
    """Make the index anew for the state's model, from all of the records."""
    for derived in (CLEANED, *KEYS, *COUNTS):
        sql.delete(derived)
    if not len(numbers):
        return Index()
    fields = cleaned_fields(table, state, {})
    index = _enter(sql, keys.plan(state.fitted, fields, len(numbers)), fields, numbers)
    blocks.look_up(None, index, fields, len(numbers)).file(sql, numbers, new=True)
    return replace(index, recent=0)
