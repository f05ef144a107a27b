"""Active learning: ask about the pairs whose answers teach the most."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from samewise.core.errors import SamewiseError
from samewise.core.keywords import checked
from samewise.core.pairs import Pairs, ordered
from samewise.core.progress import Progress, Watcher
from samewise.jobs.dedupe import dedupe
from samewise.jobs.guided.subjects import on_tables
from samewise.jobs.link import link
from samewise.jobs.naming import ENDS
from samewise.jobs.options import Names, Same, for_tables
from samewise.jobs.result import Result
from samewise.jobs.side_by_side import side_by_side
from samewise.resolving.answers import UNSURE
from samewise.tables import PathLike, TableLike
from samewise.tables.formats import as_path


@dataclass(frozen=True)
class Question:
    left_id: Any
    right_id: Any
    # The two rows, by column.
    left: dict[str, Any]
    right: dict[str, Any]
    # That they are a match, as now believed.
    probability: float
    # The rows' places, counted through both tables.
    rows: tuple[int, int] = field(repr=False)


def _rows(pair: Question) -> Pairs:
    return ordered(np.array(pair.rows[:1]), np.array(pair.rows[1:]))


class ActiveLearner:
    """Asks about pairs of one table, or of two, and learns from each answer.

    With `labels`, a CSV file, each answer is on disk once `label` returns, and the answers
    that the file already has are taken up. The other options are those of `dedupe` and `link`.
    """

    def __init__(
        self,
        left: TableLike,
        right: TableLike | None = None,
        *,
        labels: PathLike | None = None,
        id: str | None = None,
        fields: Mapping[str, str] | None = None,
        use: Names = None,
        ignore: Names = None,
        same: Same = None,
        block: Names = None,
        aliases: TableLike | None = None,
        cardinality: str = "auto",
        unique_within: str | None = None,
        progress: Watcher | None = None,
    ) -> None:
        self._tables = [left] if right is None else [left, right]
        self._job: Callable[..., Result] = dedupe if right is None else link
        given: dict[str, Any] = {
            "id": id,
            "fields": fields,
            "use": use,
            "ignore": ignore,
            "same": same,
            "block": block,
            "aliases": aliases,
            **for_tables(right is not None, cardinality, unique_within),
        }
        self._options = checked(self._job, given)
        path = None if labels is None else as_path(labels)
        clock = Progress(progress) if progress else Progress()
        self._sitting = on_tables(self._tables, path, self._options, clock)
        self._naming = self._sitting.subject.naming
        # The pairs answered here. Others may be answering into the same file.
        self._answered: list[Pairs] = []

    @property
    def labels(self) -> pl.DataFrame:
        """All answers so far, as `labels=` takes them."""
        return self._sitting.lines.table(self._naming)

    @property
    def counts(self) -> tuple[int, int, int]:
        """How many answers say yes, no and unsure."""
        return self._sitting.counts

    @property
    def changes(self) -> list[int]:
        """How many doubtful pairs changed sides with each answer of this sitting."""
        return self._sitting.changes

    def next_pair(self) -> Question | None:
        """The most informative pair, or None when no question is left."""
        self._sitting.catch_up()
        rows = self._sitting.next_pair()
        return None if rows is None else self._question(rows)

    def label(self, pair: Question, match: bool | None) -> None:
        """Say whether the pair is a match; None for unsure. It replaces an earlier answer."""
        if match not in (True, False, None):
            raise SamewiseError(f"An answer is True, False, or None for unsure, not {match!r}.")
        rows, said, seen = _rows(pair), UNSURE if match is None else int(match), self._sitting.lines
        self._sitting.revise(lambda lines: lines.answered(rows, said, seen))
        self._answered.append(rows)

    def undo(self) -> Question | None:
        """Take back the last answer, and give its pair; None if there is none."""
        lines = self._sitting.lines
        while self._answered and not lines.about(self._answered[-1]).size:
            self._answered.pop()
        rows = self._answered[-1] if self._answered else lines.rows.take(slice(-1, None))
        if not rows.size:
            return None
        self._sitting.revise(lambda lines: lines.without(rows))
        return self._question(rows)

    def result(self, **options: Any) -> Result:
        """Run the job with the answers so far, and with any more of its options."""
        path = self._sitting.file.path
        # By its path, so that no output may take the file's place.
        labels = path if path and self._sitting.lines.size else self.labels
        return self._job(*self._tables, **self._options | {"labels": labels} | options)

    def side_by_side(self, pair: Question) -> list[tuple[str, str, str]]:
        """For each column, or two that are paired: its name, and the two rows' values as text."""
        lined = side_by_side(self._naming, self._sitting.subject.fields, _rows(pair))
        return [(one.title, one.left[0], one.right[0]) for one in lined]

    def _question(self, rows: Pairs) -> Question:
        one, other = int(rows.left[0]), int(rows.right[0])
        naming, ids = self._naming, self._naming.columns(rows)
        left = naming.inputs[0].table.row(one, named=True)
        right = naming.inputs[-1].table.row(other - naming.offset, named=True)
        left_id, right_id = (ids[name][0] for name in ENDS)
        return Question(left_id, right_id, left, right, self._sitting.belief(rows), (one, other))
