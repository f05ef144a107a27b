"""Reading a truth: who each row is, a list of all the matches, or some pairs with answers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.core.arrays import Array, Bools, Indices, Rows
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs, once_each, places_in
from samewise.fields.column import distinct
from samewise.jobs.labels import (
    ENTITY,
    ends_in,
    id_headers,
    lists_entities,
    read_columns,
    read_lines,
    sample_in,
    with_entity_header,
    without_na,
)
from samewise.jobs.naming import ENDS, Naming
from samewise.resolving.answers import NO, UNSURE, YES
from samewise.resolving.clusters import connected_components
from samewise.tables import TableLike, as_text

OPTION = "--truth"
SIDES = ("left", "right")

Columns = dict[str, pl.Series]


@dataclass(frozen=True)
class Truth:
    """All the matches among some of the rows."""

    # Each row's entity; -1 where it is not known.
    entities: Rows
    # In a link, the matching pairs, sorted. They are not closed transitively.
    pairs: Pairs | None

    def knows(self, pairs: Pairs) -> Bools:
        return (self.entities[pairs.left] >= 0) & (self.entities[pairs.right] >= 0)

    def matches(self, pairs: Pairs) -> Bools:
        if self.pairs is not None:
            return places_in(self.pairs.packed(), pairs.packed()) >= 0
        return self.knows(pairs) & (self.entities[pairs.left] == self.entities[pairs.right])


@dataclass(frozen=True)
class Answered:
    """Some pairs with answers."""

    pairs: Pairs
    # 1, 0, or -1 for unsure.
    said: Array
    # For a random sample, its strata and weights, as `analysis.samples.estimate` takes them.
    sample: pl.DataFrame | None


def entity_codes(entities: pl.Series) -> Indices:
    """A code for each distinct entity; -1 where it is missing."""
    found = distinct(as_text(entities))
    known = (without_na(found.values) != "").to_numpy()
    return found.spread(np.where(known, np.arange(len(known), dtype=np.int32), -1), -1)


def truth_columns(source: TableLike) -> Columns:
    columns = read_columns(source, (), OPTION)
    if not any(len(column) for column in columns.values()):
        raise SamewiseError(f"The table given to {OPTION} has no rows. Give one that has.")
    return columns


def _ids(columns: Columns, naming: Naming) -> pl.Series:
    """The column under a header for ids, or the only one that is left."""
    named = id_headers(columns, naming)
    others = [name for name in columns if name not in (*ENTITY, "side")]
    if not named and len(others) != 1:
        raise SamewiseError(
            f"The table given to {OPTION} has entities but no column 'id'. Add one."
        )
    return columns[(named or others)[0]]


def _on_the_right(columns: Columns, naming: Naming) -> pl.Series:
    """For a link's `id` and `entity`, which lines are about the right table."""
    if "side" in columns:
        sides = columns["side"].str.to_lowercase()
        if (odd := sides.filter(~sides.is_in(SIDES))).len():
            raise SamewiseError(f"A `side` in {OPTION} is left or right, not {odd[0]!r}.")
        return sides == "right"
    ids = _ids(columns, naming)
    left, right = (side.places(ids).is_not_null() for side in naming.sides)
    cure = "add a column `side` that says left or right, or list the matches as left_id,right_id"
    if (both := ids.filter(left & right)).len():
        raise SamewiseError(
            f"{OPTION} names the id {both[0]!r}, which both tables have. So {cure}."
        )
    if (neither := ids.filter(~left & ~right)).len():
        raise SamewiseError(
            f"{OPTION} names the id {neither[0]!r}, which the result has on neither side. Remove "
            f"its line, or check --id. If it is a row that a written table left unlinked, {cure}."
        )
    return right


def ids_by_side(columns: Columns, naming: Naming) -> list[pl.Series]:
    """The left and the right ids that a link's truth names."""
    if not lists_entities(columns):
        return ends_in(columns, naming.sides, OPTION)
    ids, right = _ids(columns, naming), _on_the_right(columns, naming)
    return [ids.filter(~right), ids.filter(right)]


def _rows(columns: Columns, naming: Naming) -> Rows:
    ids, (left, right) = _ids(columns, naming), naming.sides
    if not naming.link:
        return left.named(ids, OPTION)
    later, rows = _on_the_right(columns, naming).to_numpy(), np.empty(len(ids), np.int64)
    rows[~later] = left.named(ids.filter(~later), OPTION)
    rows[later] = right.named(ids.filter(later), OPTION) + naming.offset
    return rows


def _of_entities(columns: Columns, naming: Naming, size: int) -> Truth:
    rows = _rows(columns, naming)
    codes = entity_codes(next(columns[name] for name in ENTITY if name in columns))
    if (codes < 0).all():
        raise SamewiseError(f"The table given to {OPTION} names no entity. Fill in that column.")
    entities = np.full(size, -1)
    entities[rows[codes >= 0]] = codes[codes >= 0]
    if (twice := (entities[rows] != codes) & (codes >= 0)).any():
        repeated = _ids(columns, naming).filter(twice)[0]
        raise SamewiseError(f"{OPTION} gives the id {repeated!r} two entities. Keep one.")
    if not naming.link:
        return Truth(entities, None)
    known = pl.DataFrame({"entity": entities}).with_row_index("row").filter(pl.col("entity") >= 0)
    both = known.filter(pl.col("row") < naming.offset).join(
        known.filter(pl.col("row") >= naming.offset), "entity"
    )
    pairs = Pairs(*both.select("row", "row_right").to_numpy().astype(np.int64).T)
    return Truth(entities, pairs.take(once_each(pairs)))


def read_truth(columns: Columns, naming: Naming) -> Truth | Answered:
    size = sum(one.height for one in naming.inputs)
    columns = with_entity_header(columns, naming)
    if lists_entities(columns):
        return _of_entities(columns, naming, size)
    if len(columns) not in (2, 3) and not set(ENDS) <= set(columns):
        raise SamewiseError(
            f"The table given to {OPTION} needs id and entity, or left_id and right_id. "
            f"It has {', '.join(list(columns)[:30])}."
        )
    pairs, said = read_lines(columns, naming, OPTION)
    if said is None:
        pairs = pairs.take(once_each(pairs))
        return Truth(connected_components(size, pairs), pairs if naming.link else None)
    if (said == UNSURE).all():
        raise SamewiseError(f"No pair given to {OPTION} has a label. Fill in 1 or 0 for each.")
    if {"stratum", "weight"} & set(columns):
        return Answered(pairs, said, sample_in(columns, OPTION))
    sure = np.flatnonzero(said != UNSURE)
    if np.isin(pairs.take(said == YES).packed(), pairs.take(said == NO).packed()).any():
        raise SamewiseError(f"{OPTION} labels one pair both 1 and 0. Keep one of the two lines.")
    once = sure[once_each(pairs.take(sure))]
    return Answered(pairs.take(once), said[once], None)
