"""Reading a table of links, as `link` wrote it or as another program has saved it."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from samewise.fields.glimpse import header_words
from samewise.jobs.evaluation.truth import SIDES
from samewise.jobs.inputs import Input
from samewise.jobs.labels import numbers_in, without_na
from samewise.jobs.naming import ENDS
from samewise.tables import as_text

_HEADERS = (*ENDS, "probability", "runner_up_id", "runner_up_probability", "linked")


def probabilities(column: pl.Series) -> pl.Series:
    """Null for whatever is not a number from 0 to 1."""
    if column.dtype.is_numeric():
        numbers = column.cast(pl.Float64)
    else:
        numbers = numbers_in(as_text(column).str.strip_chars())
    return numbers.set(~numbers.is_between(0, 1).fill_null(False), None)


def with_our_headers(table: pl.DataFrame, synonyms: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    """Other programs change the case of headers, put spaces in them, or use other names."""
    theirs = {header_words(name): name for name in reversed(table.columns)}
    for ours in _HEADERS:
        names = map(header_words, (ours, *synonyms.get(ours, ())))
        found = [theirs[name] for name in names if name in theirs]
        if found and ours not in table.columns:
            table = table.rename({found[0]: ours})
    return table


def with_null_ids(table: pl.DataFrame) -> pl.DataFrame:
    """Null for the partner of an unlinked row. NA, as R writes it, is an id only in a pair."""
    blank = pl.repeat(None, table.height, dtype=pl.Float64, eager=True)
    scored = probabilities(table.get_column("probability", default=blank))
    for end in ENDS:
        if not table[end].dtype.is_integer():
            ids = as_text(table[end]).str.strip_chars()
            ids = ids.zip_with(scored.is_not_null(), without_na(ids))
            table = table.with_columns(ids.replace("", None))
    return table


def marked_as_linked(table: pl.DataFrame) -> pl.Series:
    """What the column `linked` says of each pair."""
    return as_text(table["linked"]).str.contains(r"(?i)^(?:1|t|y)").fill_null(False)


def sides_without_unlinked(table: pl.DataFrame) -> tuple[str, ...]:
    """The sides of which the table shows no row that lacks a partner."""
    left, right = (table[end].is_not_null() for end in ENDS)
    alone = zip(SIDES, (left & ~right, right & ~left), strict=True)
    return tuple(side for side, rows in alone if not rows.any())


def file_within(table: pl.DataFrame, side: str, name: str) -> Input:
    """The left or the right file, as far as its prefixed columns show it."""
    prefix, ids = f"{side}_", table[f"{side}_id"]
    columns = {c.name[len(prefix) :]: c for c in table if c.name.lower().startswith(prefix)}
    rows = pl.DataFrame(columns | {"id": ids}).filter(ids.is_first_distinct() & ids.is_not_null())
    return Input(name, rows, "id", identities=np.empty((0, 2), np.uint64))
