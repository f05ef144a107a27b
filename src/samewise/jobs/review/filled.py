"""A review sheet as the labels file of the page or the prompt. Its notes and open pairs stay."""

import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from samewise.core.arrays import Array
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs, concat
from samewise.jobs.labels import numbers_in, read_lines
from samewise.jobs.naming import ENDS, FINGERPRINTS, Naming
from samewise.jobs.review.form import LABEL, NOTE
from samewise.resolving.answers import NO, UNSURE, YES
from samewise.tables import read_table

_MARKS = {YES: "1", NO: "0", UNSURE: "?"}
_NUMBERS = {"probability": pl.Float64, "linked": pl.Int8}
# The parts of a workbook that writing its cells anew would lose.
_MORE_THAN_CELLS = re.compile(r"worksheets/(?!sheet1\.xml)[^/]+\.xml|comments|media/|charts/")


@dataclass(frozen=True)
class Filled:
    rows: Pairs
    said: Array
    # The cells as text, by their plain headers.
    columns: dict[str, pl.Series]

    @property
    def answers(self) -> tuple[Pairs, Array]:
        """In a sheet, an empty label is a question that is still open."""
        given = (self.columns[LABEL] != "").to_numpy()
        return self.rows.take(given), self.said[given]

    def saying(self, rows: Pairs, said: Array, naming: Naming) -> pl.DataFrame:
        """The sheet with just these answers. Pairs that it lacks are added at the end."""
        pairs = concat([self.rows, rows.take(~np.isin(rows.packed(), self.rows.packed()))])
        marks = pl.Series(said).replace_strict(_MARKS, return_dtype=pl.String)
        label = pl.Series(pairs.packed()).replace_strict(
            pl.Series(rows.packed()), marks, default=None, return_dtype=pl.String
        )
        cells = {LABEL: label if UNSURE in said else label.cast(pl.Int8)}
        ids = naming.columns(pairs)
        for name, column in self.columns.items():
            if name in ids:
                cells[name] = ids[name]
            elif name not in (LABEL, *FINGERPRINTS):
                values = column.replace("", None)
                if name in _NUMBERS:
                    values = numbers_in(values).cast(_NUMBERS[name], strict=False)
                cells[column.name] = values.extend_constant(None, pairs.size - len(values))
        return pl.DataFrame(cells | ids)


def is_sheet(columns: dict[str, pl.Series]) -> bool:
    return {LABEL, NOTE, *ENDS} <= set(columns)


def read_filled(path: Path, columns: dict[str, pl.Series], naming: Naming) -> Filled:
    if {"stratum", "weight"} <= set(columns):
        raise SamewiseError(
            f"{path} is a random sample, which other pairs would spoil. "
            "Name a new file for --labels."
        )
    if lost := set(read_table(path).columns) - {column.name for column in columns.values()}:
        raise SamewiseError(
            f"{path} has a column {min(lost)!r} whose header is too like another's. Rename it."
        )
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as book:
            if any(map(_MORE_THAN_CELLS.search, book.namelist())):
                raise SamewiseError(
                    f"{path} has other worksheets, comments or pictures, which adding answers "
                    "would lose. Save the sheet as CSV, and give that to --labels."
                )
    rows, said = read_lines(columns, naming)
    assert said is not None
    return Filled(rows, said, columns)
