"""From a user's table to the records that it brings."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from samewise.core.arrays import Hashes
from samewise.core.errors import SamewiseError, unknown_column
from samewise.fields.encoded import CLKS, RECORD_FILTER
from samewise.fields.glimpse import header_words
from samewise.jobs.entity_ids import digits, row_hashes
from samewise.jobs.inputs import Input, checked_id_column, free_name, names_of
from samewise.jobs.registry.cells import compared_columns, packed_cells, type_name
from samewise.jobs.registry.state import State
from samewise.kernels.hashing import murmur3
from samewise.tables import TableLike, as_text, codebook_of, read_table

_LONGEST_ID = 500


@dataclass(frozen=True)
class Reading:
    """How a table's ids and columns become the store's."""

    id: str | None = None
    source: str | None = None
    # For some of the store's columns, the table's name for it.
    columns: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.source is not None and not re.fullmatch(r"\w[\w .-]{0,99}", str(self.source)):
            raise SamewiseError(f"--source is a short name, such as crm, not {self.source!r}.")

    def qualified(self, ids: pl.Series) -> pl.Series:
        return f"{self.source}:" + ids if self.source else ids


@dataclass(frozen=True)
class Arrivals:
    # The table, under the store's names for its columns.
    table: pl.DataFrame
    id_column: str | None
    # For each of its rows: `digest`, `source`, `id` and `cells`. An empty row has no id.
    records: pl.DataFrame


def read_rows(source: TableLike) -> Input:
    """The table as it is, without ids: those depend on the store."""
    named = isinstance(source, str | os.PathLike)
    name, table = names_of([source])[0] if named else "the table", read_table(source)
    if not table.width:
        raise SamewiseError(f"There is no column in {name}. Give a table with headers.")
    if {RECORD_FILTER, CLKS} & set(table.columns):
        raise SamewiseError(f"{name} is encoded, and a registry takes plain tables. Use `link`.")
    return Input(name, table, None, np.empty((0, 2), np.uint64), codebook=codebook_of(source))


def _letters(name: str) -> str:
    return header_words(name).replace(" ", "")


def renamed(table: pl.DataFrame, state: State, columns: Mapping[str, str]) -> pl.DataFrame:
    """The table with the store's headers: as `columns` says, or where only the spelling differs."""
    for stored, given in columns.items():
        if stored not in state.columns:
            raise unknown_column(stored, state.columns, "--column")
        if given not in table.columns:
            raise unknown_column(given, table.columns, "--column")
    names = {given: stored for stored, given in columns.items()}
    absent = [name for name in state.columns if name not in {*table.columns, *columns}]
    spellings = {_letters(name): name for name in absent}
    for name in table.columns:
        if name not in {*state.columns, *names} and _letters(name) in spellings.keys() - {""}:
            names[name] = spellings.pop(_letters(name))
    if taken := (set(names.values()) & set(table.columns)) - set(names):
        raise SamewiseError(f"The table has a column {min(taken)!r} already. Rename or drop it.")
    return pl.DataFrame([column.alias(names.get(column.name, column.name)) for column in table])


def column_notes(table: pl.DataFrame, state: State, name: str) -> list[str]:
    """Remarks on the compared columns that a table lacks. One that lacks too many is refused."""
    compared = compared_columns(state) if state.model else []
    absent = [column for column in compared if column not in table.columns]
    unknown = [column for column in table.columns if column not in state.columns]
    if absent and len(absent) == len(compared):
        raise SamewiseError(
            f"{name} has none of the columns that the registry compares ({', '.join(compared)}). "
            f"Pair them with its own, as in --column {absent[0]}={(unknown or ['OTHER'])[0]}."
        )
    cure = " If it has them under other names, pair them with --column." if unknown else ""
    return [f"The table lacks {', '.join(absent)}.{cure}"] if absent else []


def exported_sources(table: pl.DataFrame, state: State) -> pl.Series | None:
    """The column in which an export names its records' sources, if the table has that."""
    name = free_name("source", state.columns)
    if not state.sources or name not in table.columns:
        return None
    sources = as_text(table.get_column(name)).replace("", None)
    return sources if sources.is_in(state.sources).all() else None


def _without_added(table: pl.DataFrame, state: State, source: str | None) -> pl.DataFrame:
    """An export, or an earlier output, comes back without the columns that the store gave it."""
    if not state.batch:
        return table
    added = ["entity_id"] if state.id_column else ["entity_id", "record_id"]
    dropped = {free_name(name, state.columns) for name in added}
    if (sources := exported_sources(table, state)) is not None:
        if others := set(sources.drop_nulls().unique()) - {source}:
            raise SamewiseError(
                f"The table has records of the source {min(others)!r}, which would be held twice. "
                "Give each source's rows by themselves, with their --source."
            )
        dropped.add(sources.name)
    return pl.DataFrame([column for column in table if column.name not in dropped])


def _id_column(table: pl.DataFrame, state: State, id: str | None, name: str) -> str | None:
    """The store's column of ids, once the table's ids are known to be filled and unique."""
    if state.batch and not state.id_column:
        if id is not None:
            raise SamewiseError("This registry knows records by their content. Leave out --id.")
        return None
    if state.batch and state.id_column not in table.columns:
        raise SamewiseError(
            f"{name} has no column {state.id_column!r}, by which the registry knows its records. "
            "Name the column that holds the ids with --id."
        )
    options = replace(state.settings.options(), id=state.id_column or id)
    return checked_id_column(table, name, options)


def _content_ids(hashes: Hashes) -> pl.Series:
    """A repeat of a row is a record of its own, so it also counts how many came before it."""
    rows = digits(hashes).to_frame("row")
    texts = rows.select(pl.concat_str("row", pl.int_range(pl.len()).over("row")))
    return digits(murmur3(texts.to_series()))


def arrivals(given: Input, state: State, reading: Reading) -> Arrivals:
    id, columns = reading.id, reading.columns
    if id and state.id_column:
        if id not in given.table.columns:
            raise unknown_column(id, given.table.columns, "--id")
        columns = {**columns, state.id_column: id}
    table = _without_added(renamed(given.table, state, columns), state, reading.source)
    id_column = _id_column(table, state, id, given.name)
    hashes = row_hashes(table, table.height)
    ids = as_text(table.get_column(id_column)).alias("") if id_column else _content_ids(hashes)
    if ids.str.contains(r"\x00").any() or (ids.str.len_chars() > _LONGEST_ID).any():
        raise SamewiseError(
            f"An id in {given.name} is longer than {_LONGEST_ID} characters, or holds a NUL. "
            "Name another column with --id."
        )
    ids = reading.qualified(ids).set(pl.Series(hashes[:, 0] == 0), None)
    records = {"digest": hashes[:, 0].view(np.int64), "id": ids, "cells": packed_cells(table)}
    sources = pl.lit(reading.source or "", pl.String)
    return Arrivals(table, id_column, pl.DataFrame(records).with_columns(source=sources))


def with_columns_of(state: State, new: Arrivals, source: str | None) -> State:
    """The state, with the table's columns among its own. Where types disagree, text holds both."""
    columns = dict(state.columns)
    for column in new.table:
        known = columns.setdefault(column.name, type_name(column))
        if known != type_name(column) and column.null_count() < len(column):
            columns[column.name] = "text"
    sources = list(dict.fromkeys([*state.sources, *filter(None, [source])]))
    return replace(state, id_column=new.id_column, columns=columns, sources=sources)
