"""Refusing files that would overwrite or double a store's records by mistake."""

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.jobs.registry.cells import table_of
from samewise.jobs.registry.edits import Edit, related
from samewise.jobs.registry.schema import RECORDS
from samewise.jobs.registry.sql import Sql
from samewise.jobs.registry.state import State

# So many records that an update leaves unrecognisable, and most of the updates, are no accident.
_STRANGERS = 10
_IDS_TO_TRY, _MOST_ZEROS = 100, 20


def refuse_clashing_ids(edit: Edit, name: str) -> None:
    """Two files that both number their rows from 1 must not overwrite each other."""
    strangers = edit.strangers
    if strangers.height >= max(_STRANGERS, edit.replaced.height / 2):
        raise SamewiseError(
            f"{strangers.height:,} ids of {name}, such as {strangers['id'][0]!r}, belong to quite "
            "different records in the registry, which would be lost. If the file has ids of its "
            "own, name it with --source. To replace those records, remove them first."
        )


def refuse_partial_updates(edit: Edit, state: State, table: pl.DataFrame, name: str) -> None:
    """An update replaces the whole record, so a file of some columns would erase the others."""
    absent = [column for column in state.columns if column not in table.columns]
    held = table_of(edit.replaced["cells"], absent)
    if lost := [column.name for column in held if column.count()]:
        raise SamewiseError(
            f"{name} updates known records but lacks {', '.join(lost)}, whose values would be "
            "lost. Give whole records, as `registry export` writes them, or pair the columns with "
            "--column. To clear a column, leave its cells empty."
        )


def refuse_respelled_ids(sql: Sql, state: State, edit: Edit, ids: pl.Series, name: str) -> None:
    """A spreadsheet saves the id 00123 as 123, and the record would then be held twice."""
    if not (state.records and state.id_column):
        return
    parts = pl.col("id").str.extract_groups(r"^(?<stem>.*:)?0*(?<digits>\d+)$").struct.unnest()
    new = edit.arriving.filter(pl.col("number") >= state.numbered).select("id", "cells", parts)
    new = new.drop_nulls("digits").bottom_k(_IDS_TO_TRY, by=pl.col("digits").str.len_chars())
    zeros = pl.DataFrame({"zeros": ["0" * count for count in range(_MOST_ZEROS)]})
    spelled = pl.concat_str("stem", "zeros", "digits", ignore_nulls=True)
    tried = new.join(zeros, how="cross").with_columns(stored=spelled)
    held = sql.select(RECORDS, "id", "cells", id=tried["stored"].unique())
    held = held.filter(~pl.col("id").is_in(ids.implode())).rename({"id": "stored", "cells": "old"})
    twins = tried.join(held, "stored").sort("id")
    if twins.height and 2 * related(sql, state, twins["old"], twins["cells"]).sum() > twins.height:
        raise SamewiseError(
            f"{name} has the id {twins['id'][0]!r} where the registry has {twins['stored'][0]!r}, "
            "so its records would be held twice. A spreadsheet drops leading zeros: save the ids "
            "as text, and as the registry has them."
        )
