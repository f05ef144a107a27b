"""From the names that a user's table gives rows, to the rows; and back."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from samewise.core.arrays import Rows
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs
from samewise.jobs.inputs import Input
from samewise.jobs.row_ids import fingerprints, row_ids
from samewise.tables import as_text
from samewise.tables.spreadsheets import APOSTROPHE

ENDS, FINGERPRINTS = ("left_id", "right_id"), ("left_fingerprint", "right_fingerprint")


def _plain(names: pl.Series) -> pl.Series:
    return as_text(names.alias("id")).str.strip_chars().str.replace(r"^(\d+)\.0$", "$1")


def _places(names: pl.Series, known: pl.Series) -> pl.Series:
    """Where each name first stands among the known ones."""
    found = known.to_frame("id").with_row_index("row")
    if 4 * len(names) < len(known):
        # A few labels should not cost a hash table of all the rows.
        found = found.filter(pl.col("id").is_in(names.implode()))
    found = found.filter(pl.col("id").is_first_distinct())
    return names.to_frame("id").join(found, on="id", how="left", maintain_order="left")["row"]


def _cure(unknown: str, table: Input) -> str:
    """What to do about an id that names no row."""
    for name in table.columns if table.id_column is None else ():
        column = table.stored.get_column(name)
        if (_plain(column) == unknown).any() and column.n_unique() == len(column):
            return f"Its column {name!r} has it, so give --id {shlex.quote(name)}."
    return "Correct it, or name the column that holds these ids with --id."


@dataclass(frozen=True)
class Side:
    """The rows that one end of a pair may be. Their names are worked out once."""

    inputs: Sequence[Input]

    @cached_property
    def ids(self) -> pl.Series:
        return row_ids(self.inputs)

    @cached_property
    def fingerprints(self) -> pl.Series:
        return fingerprints(self.inputs)

    @cached_property
    def _plain_ids(self) -> pl.Series:
        return _plain(self.ids)

    @cached_property
    def _padding(self) -> int:
        """The width of ids such as 00123, whose zeros a spreadsheet drops. 0 for other ids."""
        widths = self._plain_ids.str.len_chars().unique()
        return widths[0] if len(widths) == 1 and self._plain_ids.str.contains(r"^\d+$").all() else 0

    @property
    def numbered(self) -> bool:
        return any(one.id_column is None for one in self.inputs)

    def places(self, ids: pl.Series) -> pl.Series:
        """Each id's row, or null. An id may have the apostrophe that shields it in a CSV file."""
        if ids.dtype.is_integer() and self.ids.dtype.is_integer():
            return _places(ids.cast(self.ids.dtype, strict=False), self.ids)
        rows = _places(plain := _plain(ids), self._plain_ids)
        if rows.has_nulls() and plain.str.starts_with(APOSTROPHE).any():
            bare = _plain(plain.str.strip_prefix(APOSTROPHE))
            rows = rows.fill_null(_places(bare, self._plain_ids))
        return rows

    def named(self, ids: pl.Series, option: str) -> Rows:
        rows, one = self.places(ids), self.inputs[0]
        if rows.has_nulls() and (width := self._padding):
            rows = rows.fill_null(self.places(_plain(ids).replace("", None).str.zfill(width)))
        if rows.has_nulls():
            unknown = ids.filter(rows.is_null())[0]
            where = f"in the column {one.id_column!r}" if one.id_column else "a row number"
            raise SamewiseError(
                f"{option} names the id {unknown!r}, which is not {where} of "
                f"{', '.join(one.name for one in self.inputs)}. {_cure(str(unknown), one)}"
                + " Where stacked files share ids, write FILE:ID."
                * (len(self.inputs) > 1)
            )
        return rows.to_numpy().astype(np.int64)

    def labelled(self, ids: pl.Series, prints: pl.Series | None, option: str = "--labels") -> Rows:
        """A row number counts only where there is no fingerprint, which survives sorting."""
        if prints is None or not (marked := prints != "").any():
            return self.named(ids, option)
        found = _places(_plain(prints.filter(marked)).str.to_lowercase(), self.fingerprints)
        if found.has_nulls():
            raise SamewiseError(
                f"The record that was row {ids.filter(marked).filter(found.is_null())[0]} of "
                f"{self.inputs[0].name} when it was labelled has since been changed or removed. "
                "Delete its lines from the labels, or restore the table."
            )
        rows = np.empty(len(ids), np.int64)
        rows[marked.to_numpy()] = found.to_numpy()
        rows[~marked.to_numpy()] = self.named(ids.filter(~marked), option)
        return rows


@dataclass(frozen=True)
class Naming:
    """Both ends of pairs. Rows count through all the inputs, so a link's right ones come last."""

    inputs: Sequence[Input]
    link: bool

    @cached_property
    def sides(self) -> tuple[Side, Side]:
        if self.link:
            return Side(self.inputs[:1]), Side(self.inputs[1:])
        return (both := Side(self.inputs)), both

    @property
    def offset(self) -> int:
        """Where the right rows start."""
        return self.inputs[0].height * self.link

    def columns(self, pairs: Pairs) -> dict[str, pl.Series]:
        """The ids of both ends, and their fingerprints where ids are row numbers."""
        ends = list(zip(self.sides, (pairs.left, pairs.right - self.offset), strict=True))
        found = {name: side.ids[rows] for name, (side, rows) in zip(ENDS, ends, strict=True)}
        for name, (side, rows) in zip(FINGERPRINTS, ends, strict=True):
            if side.numbered:
                found[name] = side.fingerprints[rows]
        return found
