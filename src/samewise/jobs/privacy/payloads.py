"""Finding, in two owners' payloads, the linked rows and the columns that may be released."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from samewise.core.arrays import Bools, Rows
from samewise.core.errors import SamewiseError, unknown_column
from samewise.core.pairs import Pairs
from samewise.fields.encoded import encodings_in
from samewise.jobs.inputs import Input
from samewise.jobs.labels import answers_in
from samewise.jobs.naming import ENDS, Side
from samewise.resolving.answers import UNSURE
from samewise.tables import as_text

SIDES = ("left", "right")
# What a result adds, which its maker can look up.
_SCORES = ("entity_id", "confidence", "probability", "runner_up_id", "runner_up_probability")


class Named(NamedTuple):
    side: int
    column: str


def _leads_back(one: Input, column: str) -> bool:
    if column in (one.id_column, *_SCORES, *encodings_in(one.stored)):
        return True
    copies = as_text(one.stored.get_column(column)).alias("") == as_text(one.ids).alias("")
    return 2 * copies.sum() > max(len(copies), 5)


def find_column(inputs: Sequence[Input], name: str, option: str) -> Named:
    """A name that both payloads have takes `left_` or `right_` before it."""
    found = [Named(side, name) for side, one in enumerate(inputs) if name in one.columns]
    for side, word in enumerate(SIDES):
        if not found and (bare := name.removeprefix(f"{word}_")) in inputs[side].table.columns:
            found.append(Named(side, bare))
    if not found:
        raise unknown_column(name, [c for one in inputs for c in one.columns], option)
    if any(_leads_back(inputs[side], column) for side, column in found):
        raise SamewiseError(
            f"{name!r} is an id, a score or an encoding, which leads back to the sources. "
            f"Take it out of {option}."
        )
    if len(found) > 1:
        raise SamewiseError(
            f"Both payloads have {name!r}. Say {option} left_{name} or {option} right_{name}."
        )
    return found[0]


def _rows_of(ids: pl.Series, one: Input) -> Rows:
    """Each id's row in the payload, or -1."""
    if one.id_column is None:
        raise SamewiseError(
            f"{one.name} has no column of ids, and a row's place is no safe guide. "
            "Name the column that holds the links' ids with --id, or --id LEFT=RIGHT."
        )
    rows = Side([one]).places(ids)
    if rows.is_null().all():
        raise SamewiseError(
            f"No {ids.name} of the links is an id in {one.name}. Give the payloads in the order "
            "in which their files were linked, each from the same run of `encode` as its file."
        )
    return rows.cast(pl.Int64).fill_null(-1).to_numpy()


def _are_links(pairs: pl.DataFrame) -> Bools:
    """Scored and labelled pairs say which of them are links. A label has the last word."""
    verdicts = [name for name in ("linked", "label") if name in pairs.columns]
    chosen = np.full(pairs.height, not verdicts)
    for name in verdicts:
        said = answers_in({"label": as_text(pairs[name]).str.strip_chars().fill_null("")})
        chosen = np.where(said == UNSURE, chosen, said == 1)
    return chosen


def linked_rows(links: pl.DataFrame, inputs: Sequence[Input]) -> tuple[int, Pairs]:
    """How many links there are, and the payloads' rows for those that both owners supplied."""
    if not set(ENDS) <= set(links.columns):
        raise SamewiseError(
            "The links have no columns left_id and right_id. Give what `samewise link` wrote, "
            "and then the two payloads."
        )
    links = links.filter(_are_links(links)).select(ENDS).drop_nulls().unique(maintain_order=True)
    if links.is_empty():
        raise SamewiseError("There are no links, so there is nothing to release.")
    pairs = Pairs(*(_rows_of(links[end], one) for end, one in zip(ENDS, inputs, strict=True)))
    return links.height, pairs.take((pairs.left >= 0) & (pairs.right >= 0))
