"""Carrying out an edit: placing the records, naming the entities, and writing the history."""

import json
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import polars as pl

from samewise.core.progress import Progress
from samewise.jobs.entity_ids import digits
from samewise.jobs.lasting_ids import Succession, count_events, keep_ids
from samewise.jobs.registry import index
from samewise.jobs.registry.edits import Edit
from samewise.jobs.registry.labels import forget_labels, keep_labels
from samewise.jobs.registry.placing import Placed, has_outgrown_its_fit, place_all, place_near
from samewise.jobs.registry.schema import BATCHES, HISTORY, RECORDS
from samewise.jobs.registry.sql import Sql
from samewise.jobs.registry.state import State
from samewise.jobs.registry.store import save_state
from samewise.kernels.hashing import murmur3


def _place(sql: Sql, state: State, edit: Edit, progress: Progress) -> Placed:
    leaving = pl.concat([edit.replaced, edit.removed])
    numbers, added = leaving["number"].to_numpy(), edit.counts["added"]
    labelled = np.unique(edit.labels.select("one", "other").to_numpy())
    unsettled = pl.concat([leaving["entity"], sql.select(RECORDS, number=labelled)["entity"]])
    sql.delete(RECORDS, number=numbers)
    forget_labels(sql, edit.lost["number"].to_numpy())
    keep_labels(sql, edit.labels)
    state = replace(
        state,
        batch=state.batch + 1,
        numbered=state.numbered + added,
        records=state.records + added - edit.removed.height,
        index=index.withdraw(sql, state, numbers),
    )
    if edit.refit or (added and has_outgrown_its_fit(state)):
        return place_all(sql, state, edit.arriving, progress)
    return place_near(sql, state, edit.arriving, unsettled.unique(), progress)


def _named(placed: Placed, edit: Edit) -> tuple[pl.Series, Succession]:
    """Each placed record's entity id. A new id says nothing of any record, and never recurs."""
    state, records = placed.state, placed.records
    firsts = records.select(pl.col("number").min().over(pl.Series(placed.groups)).cast(pl.String))
    fresh = digits(murmur3(f"{state.salt} {state.batch} " + firsts.to_series()))
    kept = keep_ids(pl.concat([records["entity"], edit.lost["entity"]]), fresh)
    return kept.rename(fresh), kept


def _events(placed: Placed, edit: Edit, ids: pl.Series, kept: Succession) -> pl.DataFrame:
    """The crosswalk, without the entities that have just the records they had."""
    old = placed.records["entity"]
    moved = ids.ne_missing(old)
    touched = pl.concat([ids.filter(moved), old.filter(moved), edit.lost["entity"]]).unique()
    return kept.crosswalk.filter(
        (pl.col("event") != "kept") | pl.col("old_id").is_in(touched.implode())
    )


@dataclass(frozen=True)
class Applied:
    state: State
    crosswalk: pl.DataFrame
    # The `id` and `entity` of each record that was placed.
    entities: pl.DataFrame
    refitted: bool = False


def apply(sql: Sql, state: State, edit: Edit, about: dict[str, str], progress: Progress) -> Applied:
    """Carry out an edit, inside the caller's transaction. `about` goes into the history."""
    if not (edit.refit or any(edit.counts.values())):
        return Applied(state, HISTORY.empty().drop("batch"), RECORDS.empty().select("id", "entity"))
    placed = _place(sql, state, edit, progress)
    with progress.stage("store"):
        ids, kept = _named(placed, edit)
        records = placed.records.with_columns(was="entity", entity=ids)
        arrived = pl.col("number").is_in(edit.arriving["number"].implode())
        sql.insert(RECORDS, records.filter(arrived).drop("was").sort("number"))
        moved = records.filter(~arrived, pl.col("was") != pl.col("entity"))
        sql.update(RECORDS, moved.select("number", "entity"))

        before = kept.crosswalk["old_id"].drop_nulls().n_unique() if state.records else 0
        state = replace(placed.state, entities=state.entities + kept.names.height - before)
        events = _events(placed, edit, ids, kept)
        sql.insert(HISTORY, events.with_columns(batch=state.batch))
        figures = edit.counts | count_events(events) | {"refitted": placed.refitted}
        time = datetime.now(UTC).isoformat(timespec="seconds")
        batch = {"batch": state.batch, "time": time, "counts": json.dumps(figures), **about}
        sql.insert(BATCHES, pl.DataFrame([batch]))
        save_state(sql, state)
    return Applied(state, events, records.select("id", "entity"), placed.refitted)
