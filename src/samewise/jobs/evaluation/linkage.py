"""What is evaluated: a job's result, or the table that it wrote."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from samewise.core.arrays import Bools, Floats, Rows
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs, concat, once_each, places_in
from samewise.fields.glimpse import header_words
from samewise.jobs import memory
from samewise.jobs.evaluation import link_table
from samewise.jobs.evaluation.truth import SIDES, Columns, entity_codes, ids_by_side
from samewise.jobs.inputs import Input, Opened, identify, open_tables, paths_among
from samewise.jobs.naming import ENDS, Naming, Side
from samewise.jobs.options import Options
from samewise.jobs.preparing import ADDED_BY_DEDUPE, SOURCE
from samewise.jobs.trace import Trace
from samewise.resolving.clusters import connected_components
from samewise.tables import Table, TableLike, as_text, in_memory

_ENTITY = re.compile(r"(entity|emp) id( \d+)?")
_ADDED = re.compile(rf"({'|'.join(ADDED_BY_DEDUPE)}|{SOURCE}|EMP_[A-Z_]+)(_\d+)?")


@dataclass(frozen=True)
class Linkage:
    job: str
    naming: Naming
    # Each row's entity. In a link, the rows that links connect are one.
    entities: Rows
    # In a link, the linked pairs, sorted; None for other jobs.
    links: Pairs | None
    # The pairs whose probability is known.
    scored: Pairs
    chances: Floats | None
    # None for a written table.
    trace: Trace | None = None
    # The sides of a link whose unlinked rows are not at hand.
    partial: tuple[str, ...] = ()

    def joins(self, pairs: Pairs) -> Bools:
        if self.links is None:
            return np.equal(self.entities[pairs.left], self.entities[pairs.right])
        return places_in(self.links.packed(), pairs.packed()) >= 0


def of_trace(trace: Trace) -> Linkage:
    decided, job = trace.decided, trace.model.job
    links = decided.pairs.take(decided.linked)
    chances = None if trace.model.method == "rules" else decided.chances
    ordered = links.take(once_each(links)) if job == "link" else None
    return Linkage(job, trace.naming, trace.entities, ordered, decided.pairs, chances, trace)


def _of_entities(table: Table, column: str, name: str, id: str | None) -> Linkage:
    later = table.columns[table.columns.index(column) + 1 :]
    added = [column, *filter(_ADDED.fullmatch, later)]
    if len(added) == table.width:
        raise SamewiseError(f"{name} has only {', '.join(added)}. Keep the column of ids in it.")
    parts: dict[str, Table] = {name: table}
    if table.height and (sources := [c for c in added if c.startswith(SOURCE)]):
        # Stacked files may share ids, which are then written FILE:ID.
        by_source = in_memory(table).partition_by(sources[-1], as_dict=True)
        parts = {str(source): part for (source,), part in by_source.items()}
    inputs = identify([Opened(name, part.drop(added)) for name, part in parts.items()], Options(id))
    codes = entity_codes(pl.concat([part.get_column(column) for part in parts.values()]))
    entities = np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)
    job = "panel" if column.upper().startswith("EMP") else "dedupe"
    return Linkage(job, Naming(inputs, False), entities, None, concat([]), None)


def _with_ids(file: Input, ids: pl.Series, side: str) -> Input:
    """The file, with an empty row for each of the truth's `ids` that it lacks."""
    absent = Side([file]).places(ids).is_null()
    if file.height and len(ids) and absent.all():
        raise SamewiseError(
            f"None of the {side} ids in --truth, such as {ids[0]!r}, is among those of "
            f"{file.name}, such as {file.ids[0]!r}. Check the order of the two tables, and --id."
        )
    more = ids.filter(absent & (ids != "")).unique(maintain_order=True).to_frame("id")
    return replace(file, stored=pl.concat([file.table, more], how="diagonal"))


def _of_links(table: pl.DataFrame, name: str, truth: Columns) -> Linkage:
    table = link_table.with_null_ids(table.with_columns(as_text(table[end]) for end in ENDS))
    files = [link_table.file_within(table, side, name) for side in SIDES]
    if partial := link_table.sides_without_unlinked(table):
        named = ids_by_side(truth, Naming(files, True))
        files = list(map(_with_ids, files, named, SIDES))
    naming, table = Naming(files, True), table.drop_nulls(ENDS)
    if "linked" in table.columns:
        table = table.filter(link_table.marked_as_linked(table))
    left, right = (
        side.named(table[end], name) for side, end in zip(naming.sides, ENDS, strict=True)
    )
    links = Pairs(left, right + naming.offset)
    order, chances = once_each(links), None
    if "probability" in table.columns:
        found = link_table.probabilities(table["probability"])
        chances = None if found.has_nulls() else found.to_numpy()[order]
    links = links.take(order)
    entities = connected_components(sum(one.height for one in files), links)
    return Linkage("link", naming, entities, links, links, chances, partial=partial)


def of_table(source: TableLike, truth: Columns, id: str | None) -> Linkage:
    """A table of links may lack the unlinked rows, so it gets those that the `truth` names."""
    (opened,) = open_tables([source], memory.room_for_a_table(memory.allowance(None)))
    name = opened.name if paths_among([source]) else "The table"
    # Where the input had such a column already, the job's own comes later.
    if found := [column for column in opened.columns if _ENTITY.fullmatch(header_words(column))]:
        return _of_entities(opened.stored, found[-1], name, id)
    table = link_table.with_our_headers(opened.table, {})
    if set(ENDS) <= set(table.columns):
        return _of_links(table, name, truth)
    raise SamewiseError(
        f"{name} is no result: it has neither entity_id, EMP_ID, nor left_id and right_id. "
        "Give the output of dedupe, link or panel."
    )
