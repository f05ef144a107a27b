"""The labels file that an active learner keeps."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from samewise.core.arrays import Array
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs, concat, ordered
from samewise.jobs.inputs import Input
from samewise.jobs.labels import ENDS, FINGERPRINTS, read_labels
from samewise.jobs.row_ids import fingerprints
from samewise.resolving.answers import UNSURE
from samewise.tables import check_output, read_table, write_table


@dataclass(frozen=True)
class Sheet:
    path: Path | None
    # For each column but the label, what it holds for each row of the side that it is about.
    columns: dict[str, pl.Series]
    # Where the right rows start.
    offset: int
    # The answered pairs of rows, in the order of answering, and 1, 0 or -1 for each.
    rows: Pairs
    said: Array

    @property
    def size(self) -> int:
        return self.rows.size

    @property
    def table(self) -> pl.DataFrame:
        ends = {"left": self.rows.left, "right": self.rows.right - self.offset}
        named = {name: one[ends[name.partition("_")[0]]] for name, one in self.columns.items()}
        label = pl.Series("label", self.said, pl.Int8).replace(UNSURE, None)
        return pl.DataFrame(named).insert_column(len(ENDS), label)

    def without(self, rows: tuple[int, int]) -> "Sheet":
        kept = (self.rows.left != rows[0]) | (self.rows.right != rows[1])
        return replace(self, rows=self.rows.take(kept), said=self.said[kept])

    def with_answer(self, rows: tuple[int, int], said: int) -> "Sheet":
        pair = ordered(np.array(rows[:1]), np.array(rows[1:]))
        return replace(self, rows=concat([self.rows, pair]), said=np.append(self.said, said))

    def save(self) -> None:
        """Replace the file whole, so that a crash leaves either the old answers or the new."""
        if self.path:
            write_table(self.table, self.path)
            with self.path.open("ab") as file:
                os.fsync(file.fileno())


def open_sheet(
    path: Path | None, inputs: Sequence[Input], link: bool, tables: Sequence[Path]
) -> Sheet:
    sides = (inputs[0], inputs[-1])
    columns = {name: one.ids for name, one in zip(ENDS, sides, strict=True)}
    prints = {id(one): fingerprints([one]) for one in inputs if one.id_column is None}
    named = zip(FINGERPRINTS, sides, strict=True)
    columns |= {name: prints[id(one)] for name, one in named if id(one) in prints}
    sheet = Sheet(path, columns, inputs[0].table.height * link, concat([]), np.zeros(0, np.int64))
    if path is None:
        return sheet
    check_output(path, tables)
    if not path.exists() or not path.stat().st_size:
        return sheet
    labels, width = read_labels(path, *inputs, link=link), read_table(path).columns
    if labels.complete or set(width) - {*ENDS, *FINGERPRINTS, "label"}:
        raise SamewiseError(
            f"{path} has the columns {', '.join(width[:30])}, which adding answers would "
            "overwrite. Give it just left_id, right_id and label, or name a new file."
        )
    said = np.append(np.full(labels.unsure.size, UNSURE), labels.matches)
    return replace(sheet, rows=concat([labels.unsure, labels.pairs]), said=said)
