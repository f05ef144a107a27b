"""`Registry`, through which a store is used."""

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Self, Unpack

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.core.model import Model
from samewise.core.progress import Progress, Watcher
from samewise.core.threads import at_most
from samewise.jobs.inputs import with_added
from samewise.jobs.options import Options
from samewise.jobs.registry import commands, matching, views
from samewise.jobs.registry.arrivals import Reading, column_notes, read_rows, renamed
from samewise.jobs.registry.background import Background, background
from samewise.jobs.registry.batch import Batch, Files
from samewise.jobs.registry.commands import Delivery, Snapshot, opened
from samewise.jobs.registry.schema import RECORDS
from samewise.jobs.registry.settings import Choices, chosen
from samewise.jobs.registry.sql import Sql
from samewise.jobs.registry.state import State
from samewise.jobs.registry.store import Store
from samewise.tables import PathLike, TableLike, as_text
from samewise.tables.values import column_of


class Registry:
    """Records and entities that last, in a SQLite file or at a PostgreSQL URL.

    The first `add` creates the store. Methods and options are described in docs/registry.md.
    """

    def __init__(self, store: PathLike, *, progress: Watcher | None = None) -> None:
        self._store, self._watcher = Store(store), progress
        self._seen: tuple[State, Background] | None = None

    def __repr__(self) -> str:
        return f"Registry({self._store.name!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the connections. A later call opens them again."""
        self._store.close()

    def _clock(self) -> Progress:
        return Progress(self._watcher) if self._watcher else Progress()

    def _background(self, sql: Sql, state: State) -> Background:
        """Read once for each state of the store."""
        seen = self._seen
        if seen is None or seen[0] is not state:
            seen = self._seen = state, background(sql, state)
        return seen[1]

    def add(
        self,
        table: TableLike,
        *,
        id: str | None = None,
        source: str | None = None,
        columns: Mapping[str, str] | None = None,
        labels: TableLike | None = None,
        previous: TableLike | None = None,
        output: PathLike | None = None,
        crosswalk: PathLike | None = None,
        summary: PathLike | None = None,
        **options: Unpack[Choices],
    ) -> Batch:
        """Add the table's new rows, and update the records whose ids it has."""
        files = Files(output, crosswalk, summary)
        files.check(self._store, table, labels, previous, *options.values())
        how = Reading(id, source, columns or {})
        delivery = Delivery(read_rows(table), how, chosen(options), labels, previous)
        batch = commands.deliver(self._store, delivery, self._clock())
        return files.write(batch, delivery.given.codebook)

    def sync(
        self,
        table: TableLike,
        *,
        id: str | None = None,
        source: str | None = None,
        columns: Mapping[str, str] | None = None,
        labels: TableLike | None = None,
        max_change: float = 0.05,
        dry_run: bool = False,
        output: PathLike | None = None,
        crosswalk: PathLike | None = None,
        summary: PathLike | None = None,
        **options: Unpack[Choices],
    ) -> Batch:
        """Like `add`, but also remove the source's records that the table lacks."""
        files, snapshot = Files(output, crosswalk, summary), Snapshot(max_change, dry_run)
        files.check(self._store, table, labels, *options.values())
        how = Reading(id, source, columns or {})
        delivery = Delivery(read_rows(table), how, chosen(options), labels, snapshot=snapshot)
        batch = commands.deliver(self._store, delivery, self._clock())
        return files.write(batch, delivery.given.codebook)

    def remove(
        self,
        ids: Iterable[object] | str | int | None = None,
        *,
        table: TableLike | None = None,
        id: str | None = None,
        source: str | None = None,
        crosswalk: PathLike | None = None,
        summary: PathLike | None = None,
    ) -> Batch:
        """Erase the records with these ids, or those that are the rows of `table`."""
        files = Files(None, crosswalk, summary)
        files.check(self._store, table)
        if isinstance(ids, str | int):
            ids = [ids]
        if (ids is None) == (table is None) or isinstance(ids, pl.DataFrame | os.PathLike):
            raise SamewiseError("Give remove a list of ids, or a table of the records as table=.")
        listed = as_text(column_of([] if ids is None else list(ids)))
        what = listed if table is None else read_rows(table)
        return files.write(commands.remove(self._store, what, Reading(id, source), self._clock()))

    def refit(
        self,
        *,
        labels: TableLike | None = None,
        crosswalk: PathLike | None = None,
        summary: PathLike | None = None,
        **options: Unpack[Choices],
    ) -> Batch:
        """Fit the model to all of the records, and group them anew under their lasting ids."""
        files = Files(None, crosswalk, summary)
        files.check(self._store, labels, *options.values())
        return files.write(commands.refit(self._store, chosen(options), labels, self._clock()))

    def match(
        self,
        table: TableLike,
        *,
        columns: Mapping[str, str] | None = None,
        output: PathLike | None = None,
    ) -> pl.DataFrame:
        """The table's rows, each with the entity that it belongs to, if any. Changes nothing."""
        files = Files(output)
        files.check(self._store, table)
        given = read_rows(table)
        with opened(self._store, writing=False) as (sql, state):
            rows = renamed(given.table, state, columns or {})
            for note in column_notes(rows, state, given.name):
                warnings.warn(note, stacklevel=2)
            found = matching.match(sql, state, self._background(sql, state), rows)
        return files.write_table(with_added(given.table, found), given.codebook)

    def search(self, record: Mapping[str, Any], *, threshold: float | None = None) -> pl.DataFrame:
        """The entities that one record could belong to, best first, each with its best record."""
        least = Options(threshold=threshold).threshold
        with opened(self._store, writing=False) as (sql, state), at_most(1):
            near = matching.search(sql, state, self._background(sql, state), record)
        near = near.head(int((near["p"].to_numpy() >= (least or state.fitted.threshold)).sum()))
        added = {"entity_id": near["entity"], "probability": near["p"]}
        return views.record_table(state, near, added)

    def export(self, output: PathLike | None = None) -> pl.DataFrame:
        """Every record's columns and `entity_id`, in the order of their arrival."""
        files = Files(output)
        files.check(self._store)
        with self._store.transaction(writing=False) as (sql, state):
            records = sql.select(RECORDS).sort("number")
        added = {"entity_id": records["entity"]}
        return files.write_table(views.record_table(state, records, added))

    def history(
        self, entity_id: str | None = None, *, output: PathLike | None = None
    ) -> pl.DataFrame:
        """The batches; or what befell one entity, and those that it was merged into."""
        files = Files(output)
        files.check(self._store)
        with self._store.transaction(writing=False) as (sql, _):
            table = views.entity_history(sql, entity_id) if entity_id else views.batch_table(sql)
        return files.write_table(table)

    def resolve(self, entity_id: str) -> str | None:
        """The id that an entity goes by today, after any merges; None if its records are gone."""
        with self._store.transaction(writing=False) as (sql, _):
            return views.successor(sql, entity_id)

    @property
    def model(self) -> Model:
        with self._store.transaction(writing=False) as (_, state):
            return state.fitted
