"""What a store holds, as tables for its users."""

from collections.abc import Mapping

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.jobs.inputs import with_added
from samewise.jobs.lasting_ids import EVENTS
from samewise.jobs.registry.cells import table_of, typed
from samewise.jobs.registry.schema import BATCHES, HISTORY, RECORDS
from samewise.jobs.registry.sql import Sql
from samewise.jobs.registry.state import State

_COUNTS = pl.Struct(
    dict.fromkeys(("added", "updated", "removed", "labels", *EVENTS), pl.Int64)
    | {"refitted": pl.Boolean}
)


def record_table(
    state: State, records: pl.DataFrame, added: Mapping[str, pl.Series]
) -> pl.DataFrame:
    """Stored records under their own columns, what else names them, and the `added` columns."""
    cells = table_of(records["cells"], state.columns)
    table = pl.DataFrame([typed(column, state.columns[column.name]) for column in cells])
    names = {"source": records["source"].replace("", None)} if state.sources else {}
    names |= {} if state.id_column else {"record_id": records["id"]}
    return with_added(table, {**names, **added})


def successor(sql: Sql, entity_id: str) -> str | None:
    """The id that an entity goes by today, after any merges; None if its records are gone."""
    asked = pl.Series([entity_id], dtype=pl.String)
    while sql.select(RECORDS, "entity", entity=asked).is_empty():
        events = sql.select(HISTORY, old_id=asked)
        if events.is_empty():
            raise SamewiseError(
                f"The registry has never had an entity {entity_id!r}. Check the id."
            )
        asked = events.filter(event="merged")["new_id"]
        if asked.is_empty():
            return None
    return str(asked.item())


def batch_table(sql: Sql) -> pl.DataFrame:
    batches = sql.select(BATCHES).sort("batch")
    return batches.with_columns(pl.col("counts").str.json_decode(_COUNTS)).unnest("counts")


def entity_history(sql: Sql, entity_id: str) -> pl.DataFrame:
    """All that befell an id, and the ids that it was merged into."""
    successor(sql, entity_id)
    asked, found = pl.Series([entity_id]), []
    while len(asked):
        found += [sql.select(HISTORY, old_id=asked), sql.select(HISTORY, new_id=asked)]
        asked = found[-2].filter(event="merged")["new_id"]
    events = pl.concat(found).unique()
    batches = sql.select(BATCHES, "batch", "time", "command", batch=events["batch"].unique())
    return batches.join(events, "batch").sort("batch", "event", "old_id", "new_id")
