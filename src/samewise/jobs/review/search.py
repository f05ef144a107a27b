"""Finding rows by their words."""

import numpy as np
import polars as pl

from samewise.core.arrays import Rows
from samewise.fields.cleaning import fold
from samewise.jobs.inputs import Input
from samewise.tables import as_text

_MOST_WORDS, _RANKED = 8, 20_000


def searchable(one: Input) -> pl.Series:
    """Each row's id and values, between spaces."""
    own = (column for column in one.table if column.name != one.id_column)
    cells = [as_text(column).alias("") for column in (one.ids, *own)]
    joined = pl.select(pl.concat_str(cells, separator=" ", ignore_nulls=True)).to_series()
    return " " + fold(joined) + " "


def search(texts: pl.Series, query: str) -> tuple[Rows, int]:
    """The best of the rows that hold every word, and how many do. Ids and whole words lead."""
    words, rows = fold(pl.Series([query])).item().split()[:_MOST_WORDS], np.arange(len(texts))
    for word in sorted(words, key=len, reverse=True):
        holds = texts.str.contains(word, literal=True)
        rows, texts = rows[holds.to_numpy()], texts.filter(holds)
    named = rows[texts.str.starts_with(f" {' '.join(words)} ").to_numpy()]
    first, whole = texts.head(_RANKED), np.zeros(min(len(rows), _RANKED))
    for word in words:
        whole += first.str.contains(f" {word} ", literal=True).to_numpy()
    return np.append(named[:2], rows[np.argsort(-whole, kind="stable")]), len(rows)
