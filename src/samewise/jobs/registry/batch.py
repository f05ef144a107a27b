"""What a command gives back, and the files that it writes."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.core.progress import Progress
from samewise.jobs.lasting_ids import count_events
from samewise.jobs.outputs import write_summary
from samewise.jobs.registry.changing import Applied
from samewise.jobs.registry.edits import Edit
from samewise.jobs.registry.state import State
from samewise.jobs.registry.store import Store
from samewise.jobs.result import field_figures
from samewise.tables import Codebook, PathLike, check_distinct, check_output, is_url, write_table
from samewise.tables.urls import address_of

_OWN_TABLE = re.compile(r'(?:^|\.)"?samewise_', re.IGNORECASE)
_UNSURE = "Fitting did not converge, so the probabilities are unsure. Check the result."


@dataclass(frozen=True)
class Batch:
    """What one command did to a registry."""

    # The rows that it was given, with their `entity_id`.
    table: pl.DataFrame = field(repr=False)
    # What became of each entity that changed.
    crosswalk: pl.DataFrame = field(repr=False)
    summary: dict[str, Any]


def model_notes(before: State, applied: Applied) -> list[str]:
    new = [name for name in applied.state.columns if name not in before.columns]
    note = f"New columns are kept, and compared after a refit: {', '.join(new)}."
    if applied.refitted:
        return [] if applied.state.fitted.fit.converged else [_UNSURE]
    return [note] if new and before.batch else []


def finished(
    command: str,
    edit: Edit,
    applied: Applied,
    progress: Progress,
    table: pl.DataFrame,
    notes: Sequence[str] = (),
) -> Batch:
    state = applied.state
    summary = {
        "job": f"registry {command}",
        "batch": state.batch,
        **edit.counts,
        "ids": count_events(applied.crosswalk),
        "records": state.records,
        "entities": state.entities,
        "refitted": applied.refitted,
        **(field_figures(state.model) if state.model else {}),
        "notes": list(notes),
        "seconds": progress.seconds,
    }
    return Batch(table, applied.crosswalk, summary)


@dataclass(frozen=True)
class Files:
    """Checked before the transaction, and written after its commit."""

    table: PathLike | None
    crosswalk: PathLike | None = None
    summary: PathLike | None = None

    def check(self, store: Store, *inputs: object) -> None:
        paths: list[PathLike] = [one for one in inputs if isinstance(one, str | os.PathLike)]
        outputs = (self.table, self.crosswalk, self.summary)
        for path in filter(None, outputs):
            # A table may go into the store's database, but no file may take the store's place.
            beside = is_url(path) and path is not self.summary
            if beside and _OWN_TABLE.search(unquote(address_of(path).table)):
                raise SamewiseError("Tables named samewise_* are a registry's own. Name another.")
            guarded = paths if beside or not store.file else [*paths, store.file]
            check_output(path, guarded, table=path is not self.summary)
        # The store may not exist yet.
        check_distinct([*outputs, store.file])

    def write_table(self, table: pl.DataFrame, codebook: Codebook | None = None) -> pl.DataFrame:
        if self.table is not None:
            write_table(table, self.table, codebook)
        return table

    def write(self, batch: Batch, codebook: Codebook | None = None) -> Batch:
        self.write_table(batch.table, codebook)
        if self.crosswalk is not None:
            write_table(batch.crosswalk, self.crosswalk)
        if self.summary is not None:
            write_summary(batch.summary, self.summary)
        return batch
