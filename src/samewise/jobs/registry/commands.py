"""The commands that change a store. Each is one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Real

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.core.progress import Progress
from samewise.jobs.inputs import Input, with_added
from samewise.jobs.registry import batch, edits, guards, index
from samewise.jobs.registry.arrivals import (
    Arrivals,
    Reading,
    arrivals,
    column_notes,
    with_columns_of,
)
from samewise.jobs.registry.batch import Batch
from samewise.jobs.registry.cells import table_of
from samewise.jobs.registry.changing import Applied, apply
from samewise.jobs.registry.edits import Edit
from samewise.jobs.registry.labels import new_labels
from samewise.jobs.registry.schema import RECORDS
from samewise.jobs.registry.settings import Chosen
from samewise.jobs.registry.sql import Sql
from samewise.jobs.registry.state import INDEX, State
from samewise.jobs.registry.store import Store, save_state
from samewise.tables import TableLike


@contextmanager
def opened(store: Store, *, writing: bool, creating: bool = False) -> Iterator[tuple[Sql, State]]:
    """A transaction on a store whose index suits this version's kinds."""
    with store.transaction(writing=writing, creating=creating) as (sql, state):
        if state.index.version == INDEX:
            yield sql, state
            return
    with store.transaction(writing=True) as (sql, state):
        records = sql.select(RECORDS, "number", "cells")
        table = table_of(records["cells"], state.columns)
        state = replace(state, index=index.rebuild(sql, state, records["number"].to_numpy(), table))
        save_state(sql, state)
        yield sql, state


@dataclass(frozen=True)
class Snapshot:
    """The options of `sync`."""

    max_change: float
    dry_run: bool

    def __post_init__(self) -> None:
        if not (isinstance(self.max_change, Real) and 0 <= float(self.max_change) <= 1):
            raise SamewiseError(
                f"--max-change is a share from 0 to 1, such as 0.05 or 5%, not {self.max_change!r}."
            )

    def check(self, share: float, done: Batch) -> None:
        done.summary.update(change=share, dry_run=self.dry_run)
        if share <= self.max_change:
            return
        ids = done.summary["ids"]
        problem = (
            f"The snapshot would merge {ids['merged']:,}, split {ids['split']:,} and remove "
            f"{ids['gone']:,} entities: {share:.1%} of them all, where --max-change allows "
            f"{100 * self.max_change:g}%."
        )
        if not self.dry_run:
            raise SamewiseError(
                f"{problem} Nothing was changed. Check that the file is whole, preview it with "
                "--dry-run, or raise --max-change."
            )
        done.summary["notes"].append(f"{problem} It would be refused.")


@dataclass(frozen=True)
class Delivery:
    """The table that `add` or `sync` was given, with their options."""

    given: Input
    reading: Reading
    choices: Chosen
    labels: TableLike | None
    previous: TableLike | None = None
    snapshot: Snapshot | None = None


def _edit(sql: Sql, state: State, delivery: Delivery, new: Arrivals) -> Edit:
    records, name = new.records.drop_nulls("id"), delivery.given.name
    edit = edits.edit_for(sql, state, records)
    guards.refuse_respelled_ids(sql, state, edit, records["id"], name)
    if delivery.snapshot:
        edit = edits.without_the_absent(sql, edit, records, delivery.reading.source)
    else:
        guards.refuse_clashing_ids(edit, name)
    guards.refuse_partial_updates(edit, state, new.table, name)
    return replace(edit, labels=new_labels(sql, delivery.labels, edit))


def _entities_of(sql: Sql, new: Arrivals, applied: Applied) -> pl.Series:
    """Each arriving row's entity. Only those that the batch did not place are looked up."""
    ids = new.records.select("id")
    others = ids.drop_nulls().join(applied.entities, "id", "anti")["id"]
    known = pl.concat([applied.entities, sql.select(RECORDS, "id", "entity", id=others)])
    return ids.join(known, "id", "left", maintain_order="left")["entity"]


def _share_changed(before: State, applied: Applied) -> float:
    """The share of the entities that were merged, split or removed."""
    ended = applied.crosswalk.filter(pl.col("event").is_in(["merged", "split", "gone"]))
    return ended["old_id"].n_unique() / before.entities if before.entities else 0


def deliver(store: Store, delivery: Delivery, progress: Progress) -> Batch:
    """`add`, or with a snapshot `sync`."""
    given, snapshot = delivery.given, delivery.snapshot
    command, dry_run = ("sync", snapshot.dry_run) if snapshot else ("add", False)
    with opened(store, writing=True, creating=not dry_run) as (sql, before):
        with progress.stage("read"):
            state = delivery.choices.for_batch(before)
            new = arrivals(given, state, delivery.reading)
            notes = column_notes(new.table, state, given.name)
            state = with_columns_of(state, new, delivery.reading.source)
            edit = _edit(sql, state, delivery, new)
            if delivery.previous is not None:
                edit = edits.with_previous_ids(edit, state, new, delivery.previous, given)
        applied = apply(sql, state, edit, {"command": command, "input": given.name}, progress)
        added = {} if new.id_column else {"record_id": new.records["id"]}
        table = with_added(given.table, added | {"entity_id": _entities_of(sql, new, applied)})
        notes += batch.model_notes(before, applied)
        done = batch.finished(command, edit, applied, progress, table, notes)
        if snapshot:
            snapshot.check(_share_changed(before, applied), done)
        if dry_run:
            sql.connection.rollback()
    if edit.removed.height and not dry_run:
        _scrub(store, progress)
    return done


def _scrub(store: Store, progress: Progress) -> None:
    try:
        with progress.stage("scrub"):
            store.scrub()
    except SamewiseError as error:
        raise SamewiseError(
            f"The change is made, but free space may still hold removed values. {error} "
            "Then run `registry refit`, which clears it."
        ) from None


def remove(store: Store, what: Input | pl.Series, reading: Reading, progress: Progress) -> Batch:
    """Remove the records that have these ids, or that are a table's rows."""
    with opened(store, writing=True) as (sql, state):
        if isinstance(what, Input):
            name, ids = what.name, edits.ids_in(what, state, reading)
        else:
            name, ids = "", reading.qualified(what)
        edit = Edit(removed=edits.named_records(sql, ids))
        applied = apply(sql, state, edit, {"command": "remove", "input": name}, progress)
    if edit.removed.height:
        _scrub(store, progress)
    table = edit.removed.select("id", entity_id="entity")
    return batch.finished("remove", edit, applied, progress, table)


def refit(store: Store, choices: Chosen, labels: TableLike | None, progress: Progress) -> Batch:
    with opened(store, writing=True) as (sql, state):
        if not state.records:
            raise SamewiseError("The registry is empty. Give it records with `registry add`.")
        edit = Edit(labels=new_labels(sql, labels, Edit()), refit=True)
        about = {"command": "refit", "input": ""}
        applied = apply(sql, choices.for_refit(state), edit, about, progress)
    _scrub(store, progress)
    table = applied.entities.rename({"entity": "entity_id"})
    return batch.finished(
        "refit", edit, applied, progress, table, batch.model_notes(state, applied)
    )
