"""Lists in one cell: co-authors, tags, classes. Their order does not matter."""

from dataclasses import replace

import numpy as np
import polars as pl

from samewise.core.arrays import Levels, Rows
from samewise.fields.cleaning import blank, fold, is_placeholder, witnesses, words
from samewise.fields.column import Column, encode
from samewise.fields.glimpse import Glimpse, share
from samewise.fields.kind import (
    Compare,
    Comparison,
    Key,
    Kind,
    Level,
    Parts,
    Weighed,
    ladder,
    whole,
)
from samewise.fields.person import is_name_shaped
from samewise.fields.text import similarity
from samewise.kernels.vectors import WORDS

OWNER = "list_owner"
_SEPARATORS = r"\s*(?:[;|]|\*\*)\s*"
_CUTS = (0.999, 0.7, 0.5, 0.3, 0.15, 0.001)


def _recognise(column: Glimpse) -> dict[str, float]:
    short_items = column.share(r"[^;|*]{60}") < 0.2
    if column.share(rf"\w{_SEPARATORS}\w") > 0.25 and short_items:
        return {"list": 0.89}
    if column.share(",") <= 0.25:
        return {}
    items = words(column.values.str.split(",").explode())
    people = share(is_name_shaped(items)) > 0.8 and share(items.str.count_matches(" ") > 2) < 0.1
    named = people or column.named(
        "tags|keywords|(co ?)?authors|categories|genres|skills|members|list"
    )
    return {"list": 0.89} if named else {}


def _clean(values: pl.Series, role: str) -> dict[str, pl.Series]:
    text = fold(values)
    if role == OWNER:
        return {"owner": text.str.replace_all(r"\W+", "")}
    # Commas separate items only in a column that has no plainer separator.
    separator = _SEPARATORS if share(witnesses(text).str.contains(_SEPARATORS)) > 0.05 else ","
    items = text.str.replace_all(separator, ";").str.replace_all(r"[^\w;]+", "").str.split(";")
    table = items.alias("item").to_frame().with_row_index().explode("item")
    table = table.with_columns(blank(table["item"], is_placeholder(table["item"])))
    lists = table.group_by("index", maintain_order=True).agg(pl.col("item").unique().sort())
    return {"value": lists["item"].list.join(" ")}


def _without_owner(parts: Parts) -> Column:
    """An author is among their own paper's authors, which says nothing about who they are."""
    if not len(parts["owner"].values):
        return parts["value"]
    items, owner = parts["value"].cells().str.split(" "), parts["owner"].cells().fill_null("")
    others = encode(items.list.set_difference(owner.str.split(" ")).list.sort().list.join(" "))
    return replace(others, vocabulary=parts["value"].vocabulary)


def _comparer(parts: Parts) -> Compare:
    overlap = similarity(_without_owner(parts), WORDS)

    def compare(left: Rows, right: Rows) -> list[Levels]:
        value = overlap(left, right)
        return [ladder(*(value >= cut for cut in _CUTS), missing=np.isnan(value))]

    return compare


LIST = Kind(
    name="list",
    pieces=(OWNER,),
    parts=("value", "owner"),
    recognise=_recognise,
    clean=_clean,
    comparer=_comparer,
    comparisons=(
        Comparison(
            "list",
            (
                Level("same items", 0.35, 1e-3, agrees=True),
                Level("overlap from 0.7", 0.15, 1e-3, agrees=True),
                Level("overlap from 0.5", 0.12, 2e-3),
                Level("overlap from 0.3", 0.1, 5e-3),
                Level("overlap from 0.15", 0.07, 0.01),
                Level("some overlap", 0.04, 0.02),
                Level("nothing shared", 0.17, 0.96),
            ),
            graded=True,
            shared=0.2,
            company=True,
        ),
    ),
    keys=(Key("whole", whole("value"), 0.4),),
    search="value",
    by_column=True,
    weighed=(Weighed("value", WORDS, _without_owner),),
)
