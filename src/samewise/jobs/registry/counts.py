"""How many stored records hold each value, so that agreement on a rare one weighs more."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from samewise.core.arrays import Bools, Hashes, Rows
from samewise.core.pairs import Shape, ascending
from samewise.fields.census import Census, compared_values, sharing, usual
from samewise.fields.cleaned import Cleaned
from samewise.fields.records import arrange
from samewise.jobs.registry.schema import COUNTS
from samewise.jobs.registry.sql import Sql
from samewise.jobs.registry.state import Index, State


def _compared(fields: Sequence[Cleaned]) -> Iterator[tuple[Cleaned, str, Hashes]]:
    for field in fields:
        for comparison in field.kind.comparisons:
            yield field, field.slot_name(comparison), compared_values(field, comparison)


def _stored(sql: Sql, values: Sequence[Hashes]) -> tuple[Hashes, Rows]:
    wanted = ascending(np.concatenate([np.zeros(1, np.uint64), *values]))[1:]
    found = pl.concat(sql.select(table, value=wanted.view(np.int64)) for table in COUNTS)
    # The first of two counts is the recent one.
    known, firsts = np.unique(found["value"].to_numpy().view(np.uint64), return_index=True)
    return known, found["holders"].to_numpy()[firsts]


def census(sql: Sql, state: State, fields: Sequence[Cleaned], rows: int | None = None) -> Census:
    """The store's counts of the values in these fields, or in their first `rows`."""
    usuals = {name: usual(*sums) for name, sums in state.index.sharing.items()}
    held = [
        one.reshape(field.variants, -1)[:, :rows].ravel() for field, _, one in _compared(fields)
    ]
    values, holders = _stored(sql, held)
    placeholders = np.array(state.index.placeholders, np.uint64)
    return Census(state.records, values, holders, usuals, placeholders)


def outliers(fields: Sequence[Cleaned], rows: int) -> tuple[Bools, list[int]]:
    """As `dedupe` finds them: the rows that count, and the values that are placeholders."""
    records = arrange(fields, {}, Shape(rows), np.arange(rows, dtype=np.uint64) << np.uint64(44))
    counted = np.zeros(rows, bool)
    counted[records.rows] = records.typical
    placeholders = []
    for before, after in zip(fields, records.fields, strict=True):
        if before.kind.distinctive:
            main = before.kind.comparisons[0]
            values = compared_values(before, main).reshape(-1, rows)[:, records.rows].ravel()
            blanked = values[(values > 0) & (compared_values(after, main) == 0)]
            placeholders += np.unique(blanked).tolist()
    return counted, placeholders


def count(sql: Sql, index: Index, fields: Sequence[Cleaned], rows: Bools, step: int) -> Index:
    """Add these rows' values to the counts, or with a `step` of -1 take them out."""
    sums, placeholders = dict(index.sharing), np.array(index.placeholders, np.uint64)
    for field, name, values in _compared(fields):
        values = values[np.tile(rows, field.variants) & (values > 0)]
        values, more = np.unique(values, return_counts=True)
        # While no comparison has sums, the counts are empty.
        known, holders = _stored(sql, [values] if index.sharing else [])
        before = np.zeros_like(more)
        before[np.searchsorted(values, known)] = holders
        after = before + step * more

        real = ~np.isin(values, placeholders)
        change = np.subtract(sharing(after[real]), sharing(before[real]))
        sums[name] = (change + sums.get(name, 0)).tolist()
        placeholders = np.setdiff1d(placeholders, values[after <= 0])
        table = pl.DataFrame({"value": values.view(np.int64), "holders": after}).sort("value")
        sql.delete(COUNTS.recent, value=known.view(np.int64))
        sql.delete(COUNTS.settled, value=values[after <= 0].view(np.int64))
        sql.insert(COUNTS.layer(new=not index.sharing), table.filter(pl.col("holders") > 0))
    return replace(index, sharing=sums, placeholders=placeholders.tolist())
