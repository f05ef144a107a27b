"""The commands of a registry."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

import samewise
from samewise.cli import display, job_display
from samewise.cli.options import FIGURES, QUIET, TABLE_OR_CSV, Table, flag, option, reworded, taking
from samewise.core.errors import SamewiseError
from samewise.core.wording import counted

if TYPE_CHECKING:
    from samewise.jobs.registry.batch import Batch

Store = Annotated[str, Argument(help="A SQLite file, or a PostgreSQL URL.")]

_ID = reworded("id", "The column that names each record.")
_SOURCE = option("source", "Columns", "NAME", "Where the table is from, if its ids are its own.")
_COLUMNS = reworded("columns", "Say which column plays the role of one that the registry has.")
_CHANGING = (
    reworded("crosswalk", "List what became of each entity that changed."),
    "summary",
    QUIET,
)
_FITTING = ("labels", "model", "aliases", "fields", "use", "ignore", "same", "threshold")

# Only the entities that changed are counted.
_EVENTS = {"kept": "gained or lost records"}


def _share(text: str) -> float:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise SamewiseError(f"--max-change is a share, such as 0.05 or 5%, not {text!r}.") from None


def _change(store: str, command: str, quiet: bool, *given: Any, **options: Any) -> "Batch":
    with display.watching(quiet) as watcher, samewise.Registry(store, progress=watcher) as registry:
        return getattr(registry, command)(*given, **options)


def _show(batch: "Batch", output: str | None, quiet: bool) -> None:
    summary = batch.summary
    if summary["refitted"] and not quiet:
        job_display.show_fields(summary)
        display.line("Model", ["fitted to all of the records"])
    for note in summary["notes"]:
        display.line("Note", [note])
    if quiet:
        return
    kinds = ("added", "updated", "removed", "labels")
    display.line("Records", [f"{summary[k]:,} {k}" for k in kinds if summary[k]] or ["no change"])
    ids = summary["ids"]
    display.line("Entities", (f"{ids[one]:,} {_EVENTS.get(one, one)}" for one in ids if ids[one]))
    records, entities = summary["records"], summary["entities"]
    held = f"{counted(records, 'record')} in {counted(entities, 'entity', 'entities')}"
    if summary.get("dry_run"):
        held = f"unchanged by this dry run; it would hold {held}"
    display.line("Registry", [held])
    if output:
        display.line("Result", [counted(batch.table.height, "row") + display.written_to(output)])


@taking(TABLE_OR_CSV, *_CHANGING, _ID, _SOURCE, _COLUMNS, "previous", *_FITTING)
def add(
    store: Store, file: Table, *, output: str | None = None, quiet: bool = False, **keywords: Any
) -> None:
    """Add a table's rows, and write them with their entity ids. The first use creates the store."""
    batch = _change(store, "add", quiet, file, output=output, **keywords)
    if output is None:
        display.print_csv(batch.table)
    _show(batch, output, quiet)


@taking(TABLE_OR_CSV, QUIET, _COLUMNS)
def match(
    store: Store, file: Table, *, output: str | None = None, quiet: bool = False, **keywords: Any
) -> None:
    """Look up each row's entity, and change nothing."""
    with display.watching(quiet), samewise.Registry(store) as registry:
        table = registry.match(file, output=output, **keywords)
    if output is None:
        display.print_csv(table)
    if not quiet:
        # By its place, since `entity_id` is renamed if the file has such a column.
        known = table[:, -5].count()
        display.line(
            "Result", [f"{known:,} of {table.height:,} rows known{display.written_to(output)}"]
        )


@taking(
    reworded("output", "Also write the table's rows with their entity ids."),
    *(*_CHANGING, _ID, _SOURCE, _COLUMNS, "labels"),
    flag("dry_run", "Output", "Say what would change, and change nothing."),
    option(
        "max_change",
        "Matching",
        "SHARE",
        "Refuse to merge, split or remove more of the entities; 5% by default.",
    ),
)
def sync(
    store: Store,
    file: Annotated[str, Argument(help="A table with all of the source's records.")],
    *,
    quiet: bool = False,
    **keywords: Any,
) -> None:
    """Apply a full snapshot: its new rows, its changes, and the removal of the rows it lacks."""
    if "max_change" in keywords:
        keywords["max_change"] = _share(keywords["max_change"])
    _show(_change(store, "sync", quiet, file, **keywords), keywords.get("output"), quiet)


@taking(*_CHANGING, _ID, _SOURCE)
def remove(
    store: Store,
    ids: Annotated[list[str], Argument(help="Records' ids, or one table of the records.")],
    *,
    quiet: bool = False,
    **keywords: Any,
) -> None:
    """Erase records, so that none of their values is left in the store."""
    from samewise.tables import is_url

    if len(ids) == 1 and (is_url(ids[0]) or (Path(ids[0]).suffix and Path(ids[0]).is_file())):
        keywords["table"] = ids[0]
    else:
        keywords["ids"] = ids
    _show(_change(store, "remove", quiet, **keywords), None, quiet)


@taking(TABLE_OR_CSV)
def export(store: Store, *, output: str | None = None) -> None:
    """Write every record, with its entity id."""
    with samewise.Registry(store) as registry:
        table = registry.export(output)
    if output is None:
        display.print_csv(table)


@taking(FIGURES)
def history(
    store: Store,
    entity_id: Annotated[str | None, Argument(help="An entity's id, also a retired one.")] = None,
    *,
    output: str | None = None,
) -> None:
    """Show the batches; or what befell one entity, and the id that it goes by today."""
    with samewise.Registry(store) as registry:
        display.show_table(registry.history(entity_id, output=output))
        if entity_id:
            display.line("Today", [registry.resolve(entity_id) or "its records are gone"])


@taking(*_CHANGING, *_FITTING)
def refit(store: Store, *, quiet: bool = False, **keywords: Any) -> None:
    """Fit the model to all of the records, and group them anew under their lasting ids."""
    _show(_change(store, "refit", quiet, **keywords), None, quiet)
