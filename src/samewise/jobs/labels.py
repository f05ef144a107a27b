"""A user's labels: pairs of rows that are, or are not, one entity."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.core.arrays import Bools, Indices, Rows
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs, ordered
from samewise.fields.column import encode
from samewise.fields.glimpse import header_words
from samewise.jobs.inputs import Input
from samewise.tables import TableLike, as_text, read_table

_ANSWERS = {
    **dict.fromkeys(["1", "1.0", "true", "yes", "y"], 1),
    **dict.fromkeys(["0", "0.0", "false", "no", "n"], 0),
    **dict.fromkeys(["", "unsure", "na", "n/a", "?"], -1),
}


@dataclass(frozen=True)
class Labels:
    pairs: Pairs
    matches: Bools
    # Whether every match is listed, so that any other pair is none.
    complete: bool


def read_columns(source: TableLike, needed: tuple[str, ...], option: str) -> dict[str, pl.Series]:
    """A small table's columns as text, under plain headers, without its empty rows."""
    table = read_table(source)
    columns = {
        header_words(one.name).replace(" ", "_"): as_text(one).str.strip_chars().fill_null("")
        for one in table
    }
    for name in needed:
        if name not in columns:
            raise SamewiseError(
                f"The table given to {option} has no column {name!r}. It needs "
                f"{', '.join(needed)}, and has {', '.join(table.columns[:30])}."
            )
    used = pl.Series(
        np.any([column != "" for column in columns.values()], axis=0), dtype=pl.Boolean
    )
    return {name: column.filter(used) for name, column in columns.items()}


def _rows_named(ids: pl.Series, one: Input, option: str) -> Rows:
    def plain(values: pl.Series) -> pl.DataFrame:
        return values.str.strip_chars().str.replace(r"^(\d+)\.0$", "$1").to_frame("id")

    known = plain(as_text(one.ids)).with_row_index("row").unique("id", keep="first")
    rows = plain(ids).join(known, on="id", how="left", maintain_order="left")["row"]
    if rows.has_nulls():
        where = f"the column {one.id_column!r}" if one.id_column else "the row numbers"
        raise SamewiseError(
            f"{option} names the id {ids.filter(rows.is_null())[0]!r}, which is not among "
            f"{where} of {one.name}. Name the column that holds these ids with --id."
        )
    return rows.to_numpy().astype(np.int64)


def read_labels(source: TableLike, one: Input) -> Labels:
    """`left_id`, `right_id` and `label`; without `label`, a complete list of the matches."""
    columns = read_columns(source, ("left_id", "right_id"), "--labels")
    pairs = ordered(*(_rows_named(columns[e], one, "--labels") for e in ("left_id", "right_id")))
    if "label" not in columns:
        return Labels(pairs, np.ones(pairs.size, bool), complete=True)
    answers = columns["label"].str.to_lowercase().replace_strict(_ANSWERS, default=None)
    if answers.has_nulls():
        wrong = columns["label"].filter(answers.is_null())[0]
        raise SamewiseError(f"A label is 1, 0, or empty for unsure, not {wrong!r}.")
    sure = (answers >= 0).to_numpy()
    return Labels(pairs.take(sure), (answers == 1).to_numpy()[sure], complete=False)


def read_truth(source: TableLike, one: Input) -> Indices:
    """Each row's entity, from a table of `id` and `entity`; -1 where it is not known."""
    columns = read_columns(source, ("id", "entity"), "--truth")
    entities = np.full(one.table.height, -1, np.int32)
    entities[_rows_named(columns["id"], one, "--truth")] = encode(columns["entity"]).codes
    return entities
