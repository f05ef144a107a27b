"""How a result came about, for whatever inspects it or builds on it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, cast

import polars as pl

from samewise.core.arrays import Bools, Floats, Rows
from samewise.core.model import Model
from samewise.core.pairs import Pairs
from samewise.fields.encoded import ENCODED, encodings_in
from samewise.jobs.inputs import Input
from samewise.jobs.naming import Naming
from samewise.jobs.pipeline import Run
from samewise.jobs.row_ids import row_ids
from samewise.tables import as_text
from samewise.tables.codebook import Codebook, Variable, combined

if TYPE_CHECKING:
    from samewise.jobs.panel.study import Study


@dataclass(frozen=True)
class Decided:
    """The scored pairs of rows that could matter, and what became of each."""

    pairs: Pairs
    # None where the method gives additive `scores` instead.
    chances: Floats | None
    linked: Bools
    scores: Floats | None = None

    @property
    def strengths(self) -> Floats:
        """What is held against the cut-off: the probabilities, or else the scores."""
        return cast(Floats, self.scores if self.chances is None else self.chances)


@dataclass(frozen=True)
class Trace:
    """Rows are numbered through all the inputs, so a link's right rows follow its left ones."""

    inputs: Sequence[Input]
    # Each row's entity. In a link, the rows that links connect are one.
    entities: Rows
    run: "Run | Study"
    _decided: Callable[[], Decided]
    model: Model
    # In a deduplication, gives the rows' entities for a changed run.
    regroup: Callable[[Run], Rows] | None = None
    # How a deduplication's links became entities.
    resolver: str = field(default="average", kw_only=True)

    @cached_property
    def decided(self) -> Decided:
        return self._decided()

    @cached_property
    def naming(self) -> Naming:
        return Naming(self.inputs, isinstance(self.run, Run) and self.run.model.job == "link")

    def home(self, row: int) -> tuple[Input, int]:
        """The input that a row is in, and its place there."""
        for one in self.inputs:
            if row < one.height:
                break
            row -= one.height
        return one, row

    def id_of(self, row: int) -> str:
        (left, right), offset = self.naming.sides, self.naming.offset
        ids = left.ids.slice(row, 1) if row < offset else right.ids.slice(row - offset, 1)
        return as_text(ids)[0] or ""

    def cells(self, row: int, columns: Iterable[str]) -> list[str]:
        """A row's values as text, which is empty where it has none. No encoding is shown."""
        one, place = self.home(row)
        own = {column.name: column for column in one.table.slice(place, 1)}
        cells = ((name, as_text(own[name])[0] if name in own else None) for name in columns)
        secret = encodings_in(one.stored)
        return [ENCODED if cell and name in secret else cell or "" for name, cell in cells]

    def codebook(self, link: bool) -> Codebook:
        ids = [one.id_column for one in self.inputs]
        return output_codebook([one.codebook for one in self.inputs], ids, link)

    def ids(self, pairs: Pairs, link: bool) -> dict[str, pl.Series]:
        """What the user calls both rows of each pair."""
        left, right = (one.ids for one in self.inputs) if link else [row_ids(self.inputs)] * 2
        ends = left.gather(pairs.left), right.gather(pairs.right - len(left) * link)
        return dict(zip(("left_id", "right_id"), ends, strict=True))


def output_codebook(inputs: Sequence[Codebook], ids: Sequence[str | None], link: bool) -> Codebook:
    """What the inputs say about their columns, under their names in the output."""
    if not link:
        return combined(inputs)
    found: dict[str, Variable] = {}
    for side, codebook, id_column in zip(("left", "right"), inputs, ids, strict=True):
        own = {**codebook, "id": codebook.get(id_column or "", Variable())}
        found |= {f"{side}_{name}": variable for name, variable in own.items()}
    return found | {"runner_up_id": found["right_id"]}
