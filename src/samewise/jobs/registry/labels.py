"""A store's labels, which bind every later batch."""

import polars as pl

from samewise.core.arrays import Rows
from samewise.jobs.inputs import Input
from samewise.jobs.labels import read_columns, read_labels
from samewise.jobs.registry.edits import Edit
from samewise.jobs.registry.schema import LABELS, RECORDS
from samewise.jobs.registry.sql import Sql
from samewise.kernels.hashing import murmur3
from samewise.tables import TableLike, read_table
from samewise.tables.spreadsheets import APOSTROPHE


def as_input(name: str, table: pl.DataFrame, ids: pl.Series, id_column: str) -> Input:
    return Input(name, pl.DataFrame([*table, ids.alias(id_column)]), id_column, murmur3(ids))


def new_labels(sql: Sql, source: TableLike | None, edit: Edit) -> pl.DataFrame:
    """The answers in a user's table that the store lacks. They name records by their ids."""
    if source is None:
        return LABELS.empty()
    table = read_table(source)
    cells = pl.concat([pl.Series(table.columns), *read_columns(table, (), "--labels").values()])
    spellings = cells, cells.str.strip_suffix(".0"), cells.str.strip_prefix(APOSTROPHE)
    stored = sql.select(RECORDS, "number", "id", id=pl.concat(spellings).unique())
    stored = stored.join(edit.removed, "number", "anti")
    named = (
        pl.concat([stored, edit.arriving.select("number", "id")]).unique("number").sort("number")
    )
    found = read_labels(table, as_input("the registry", pl.DataFrame(), named["id"], "id"))
    one, other = (named["number"].gather(ends) for ends in found.pairs)
    labels = pl.DataFrame({"one": one, "other": other, "label": found.matches}, LABELS.schema)
    labels = labels.filter(pl.col("one") != pl.col("other")).unique()
    return labels.join(sql.select(LABELS, one=labels["one"].unique()), labels.columns, "anti")


def keep_labels(sql: Sql, labels: pl.DataFrame) -> None:
    """A new answer on a pair replaces the old one."""
    ones = labels["one"].unique()
    others = sql.select(LABELS, one=ones).join(labels, ["one", "other"], "anti")
    sql.delete(LABELS, one=ones)
    sql.insert(LABELS, pl.concat([others, labels]))


def forget_labels(sql: Sql, numbers: Rows) -> None:
    sql.delete(LABELS, one=numbers)
    sql.delete(LABELS, other=numbers)


def labels_among(sql: Sql, records: pl.DataFrame) -> pl.DataFrame | None:
    """The labels between these records, as a job takes them."""
    labels = sql.select(LABELS, one=records["number"].to_numpy())
    for end, name in (("one", "left_id"), ("other", "right_id")):
        labels = labels.join(
            records.select(pl.col("number").alias(end), pl.col("id").alias(name)), end
        )
    return labels.select("left_id", "right_id", "label") if labels.height else None
