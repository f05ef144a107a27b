"""Looking rows up in a store, which stays as it is."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from samewise.core.arrays import Floats
from samewise.core.errors import SamewiseError, unknown_column
from samewise.core.pairs import ascending, places_among
from samewise.fields.column import encode
from samewise.jobs.entity_ids import row_hashes
from samewise.jobs.registry.background import Background
from samewise.jobs.registry.blocks import look_up
from samewise.jobs.registry.cells import cleaned_fields, compared_columns, texts_of
from samewise.jobs.registry.linking import link_with, needs_own_fit
from samewise.jobs.registry.schema import RECORDS
from samewise.jobs.registry.sql import Sql
from samewise.jobs.registry.state import State
from samewise.jobs.registry.weighing import Weighed, expecting, weigh
from samewise.tables import as_text
from samewise.tables.values import column_of

# Bounds the memory that a large file takes.
_ROWS_AT_ONCE = 50_000
_EM_ROUNDS = 100


def _given_share(chances: Floats, share: float) -> Floats:
    return share * chances / (share * chances + (1 - share) * (1 - chances))


def _with_estimated_share(found: Weighed, rows: int) -> Weighed:
    """From even odds to those of the share of known rows, which is estimated by EM."""
    best, share = np.zeros(rows), 0.5
    np.maximum.at(best, found.rows, found.chances)
    for _ in range(_EM_ROUNDS):
        # One known and one unknown row are added, so that a few rows stay near even odds.
        share = (_given_share(best, share).sum() + 1) / (rows + 2)
    return found._replace(chances=_given_share(found.chances, share))


def _weighed(sql: Sql, state: State, background: Background, table: pl.DataFrame) -> Weighed:
    fields = cleaned_fields(table, state, background.witnesses)
    candidates = look_up(sql, state.index, fields, table.height).candidates()
    if candidates.size and needs_own_fit(state, table.height):
        numbers = np.union1d(candidates.right, background.records["number"])
        return link_with(state, table, sql.select(RECORDS, number=numbers))
    # Half of the records as further matches make a row as likely to be in the store as not.
    even = expecting(state, state.records / 2)
    found = weigh(sql, even, background, fields, table.height, candidates)
    return _with_estimated_share(found, table.height) if table.height > 1 else found


def _by_entity(sql: Sql, found: Weighed, *columns: str) -> pl.DataFrame:
    """Each `row` with its entities, best first: their probability `p` and their best record."""
    records = sql.select(RECORDS, "number", "entity", *columns, number=ascending(found.numbers))
    places = places_among(records["number"].to_numpy(), found.numbers)
    order = np.lexsort((found.numbers, -found.chances, found.rows))
    entities = (found.rows << 32) | encode(records["entity"]).codes[places]
    best = order[np.sort(np.unique(entities[order], return_index=True)[1])]
    ranked = [pl.Series("row", found.rows[best]), pl.Series("p", found.chances[best])]
    return pl.DataFrame([*ranked, *(column[places[best]] for column in records)])


def match(
    sql: Sql, state: State, background: Background, table: pl.DataFrame
) -> dict[str, pl.Series]:
    """For each row, its entity if it has one, and the next best."""
    texts = texts_of(table, compared_columns(state))
    # Identical rows are asked once, so they are no rivals; and the rows' order has no say.
    hashes = row_hashes(texts, texts.height)[:, 0]
    _, firsts, copies = np.unique(hashes, return_index=True, return_inverse=True)
    found = []
    for some in np.array_split(firsts, 1 + len(firsts) // _ROWS_AT_ONCE):
        near = _by_entity(sql, _weighed(sql, state, background, texts[some]), "id")
        found.append(near.with_columns(row=some[near["row"].to_numpy()]))
    near, rows = pl.concat(found), pl.DataFrame({"row": firsts[copies]})
    chosen = pl.col("row").is_first_distinct() & (pl.col("p") >= state.fitted.threshold)
    best, runner_up = (
        rows.join(part.unique("row", keep="first"), "row", "left", maintain_order="left")
        for part in (near.filter(chosen), near.filter(~chosen))
    )
    return {
        "entity_id": best["entity"],
        "probability": best["p"],
        "matched_id": best["id"],
        "runner_up_entity_id": runner_up["entity"],
        "runner_up_probability": runner_up["p"],
    }


def search(
    sql: Sql, state: State, background: Background, record: Mapping[str, Any]
) -> pl.DataFrame:
    """The entities that one record could belong to, best first."""
    if not isinstance(record, Mapping):
        raise SamewiseError("search takes one record as a dict. For a table, use match.")
    for name in record:
        if name not in state.columns:
            raise unknown_column(str(name), state.columns, "The record")
    cells = {name: as_text(column_of([record.get(name)])) for name in compared_columns(state)}
    found = _weighed(sql, state, background, pl.DataFrame(cells, height=1))
    return _by_entity(sql, found, "source", "id", "cells")
