"""Active learning: ask about the pairs whose answers teach the most."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from samewise.blocking.custom import partners_of
from samewise.core.errors import SamewiseError
from samewise.core.pairs import ordered, places_in
from samewise.core.progress import Progress, Watcher
from samewise.jobs import pipeline
from samewise.jobs.dedupe import dedupe
from samewise.jobs.guided import answering, questions
from samewise.jobs.guided.sheet import Sheet, open_sheet
from samewise.jobs.guided.teaching import scored
from samewise.jobs.inputs import paths_among
from samewise.jobs.labels import Labels, consistent
from samewise.jobs.link import chosen_cardinality, link
from samewise.jobs.options import (
    Names,
    Options,
    Same,
    for_tables,
    names,
    read_aliases,
    same_columns,
)
from samewise.jobs.preparing import Extras, prepare
from samewise.jobs.result import Result
from samewise.resolving.answers import NO, UNSURE, YES, Answers
from samewise.tables import PathLike, TableLike, as_text

_FAINT = 2.0**-14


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
        self._link = right is not None
        self._tables = [left] if right is None else [left, right]
        self._cardinality = chosen_cardinality(cardinality)
        options = Options(
            id,
            fields or {},
            names(use),
            names(ignore),
            same_columns(same),
            names(block),
            aliases=read_aliases(aliases),
            unique_within=unique_within,
        )
        self._options: dict[str, Any] = {
            name: getattr(options, name) for name in ("id", "fields", "use", "ignore", "block")
        }
        self._options |= {"same": list(map("=".join, options.same)), "aliases": aliases}
        self._options |= for_tables(self._link, cardinality, unique_within)

        clock = Progress(progress) if progress else Progress()
        self._inputs = pipeline.start(self._tables, options, clock, "")[0]
        path = Path(labels) if labels is not None else None
        self._sheet = open_sheet(path, self._inputs, self._link, paths_among(self._tables))
        extras = Extras(rows=np.concatenate(self._sheet.rows))
        prepared = prepare(self._inputs, options, None, clock, link=self._link, extras=extras)
        with clock.stage("fit"):
            model = pipeline.fit(prepared, options, None, self._cardinality)[0]
        run = scored(self._inputs, model, prepared, clock, _FAINT)
        with clock.stage("train"):
            self._pool = questions.pool_of(run)
            self._answers = self._checked(self._sheet)
            self._chances = questions.believed(self._pool, self._answers)
        # How many doubtful pairs changed sides with each answer of this sitting.
        self.changes: list[int] = []

    @property
    def labels(self) -> pl.DataFrame:
        """All answers so far, as `labels=` takes them."""
        return self._sheet.table

    @property
    def counts(self) -> tuple[int, int, int]:
        """How many answers say yes, no and unsure."""
        yes, no, unsure = (int((self._sheet.said == value).sum()) for value in (YES, NO, UNSURE))
        return yes, no, unsure

    def next_pair(self) -> Question | None:
        """The most informative pair, or None when no question is left."""
        pool, records = self._pool, self._pool.run.records
        asked = ordered(*(records.records[ends] for ends in self._sheet.rows))
        skipped = places_in(np.sort(asked.packed()), pool.pairs.packed()) >= 0
        place = questions.most_telling(pool, self._chances, self._answers, skipped)
        if place is None:
            return None
        one, other = sorted(int(records.rows[ends[place]]) for ends in pool.pairs)
        return self._question(one, other, float(self._chances[place]))

    def label(self, pair: Question, match: bool | None) -> None:
        """Say whether the pair is a match; None for unsure. It replaces an earlier answer."""
        if match not in (True, False, None):
            raise SamewiseError(f"An answer is True, False, or None for unsure, not {match!r}.")
        said = UNSURE if match is None else int(match)
        self._learn(self._sheet.without(pair.rows).with_answer(pair.rows, said))

    def undo(self) -> Question | None:
        """Take back the last answer, and give its pair; None if there is none."""
        if not self._sheet.size:
            return None
        one, other = (int(ends[-1]) for ends in self._sheet.rows)
        self._learn(self._sheet.without((one, other)))
        records, pool = self._pool.run.records.records, self._pool
        place = places_in(pool.pairs.packed(), ordered(records[[one]], records[[other]]).packed())
        return self._question(one, other, float(np.append(self._chances, np.nan)[place[0]]))

    def result(self, **options: Any) -> Result:
        """Run the job with the answers so far, and with any more of its options."""
        path = self._sheet.path
        # By its path, so that no output may take the file's place.
        labels = path if path and self._sheet.size else self.labels
        options = self._options | {"labels": labels} | options
        if self._link:
            return link(self._tables[0], self._tables[1], **options)
        return dedupe(self._tables[0], **options)

    def side_by_side(self, pair: Question) -> list[tuple[str, str, str]]:
        """For each column, or two that are paired: its name, and the two rows' values as text."""
        left, right = (
            {c.name: as_text(c)[0] or "" for c in self._row(row) if c.name != one.id_column}
            for row, one in zip(pair.rows, (self._inputs[0], self._inputs[-1]), strict=True)
        )
        fields, lines, shown = self._pool.run.model.fields, [], set()
        for name, value in left.items():
            partners = partners_of(name, fields, ())[1] if name not in right else [name]
            other = next((p for p in partners if p in right and (p == name or p not in left)), None)
            shown.add(other)
            title = name if other in (name, None) else f"{name} / {other}"
            lines.append((title, value, right[other] if other else ""))
        return lines + [(name, "", value) for name, value in right.items() if name not in shown]

    def _row(self, row: int) -> pl.DataFrame:
        first = self._inputs[0].table
        return first[row] if row < first.height else self._inputs[1].table[row - first.height]

    def _question(self, one: int, other: int, chance: float) -> Question:
        left, right = (self._row(row).row(0, named=True) for row in (one, other))
        ids = self._inputs[0].ids[one], self._inputs[-1].ids[other - self._sheet.offset]
        return Question(*ids, left, right, chance, (one, other))

    def _checked(self, sheet: Sheet) -> Answers:
        run, sure = self._pool.run, sheet.said != UNSURE
        labels = Labels(sheet.rows.take(sure), sheet.said[sure] == YES, complete=False)
        answers = answering.on_records(
            consistent(labels, self._inputs, link=self._link), run.records
        )
        answering.check(answers, self._inputs, run.records, self._cardinality, run.apart)
        return answers

    def _learn(self, sheet: Sheet) -> None:
        answers = self._checked(sheet)
        sheet.save()
        chances = questions.believed(self._pool, answers)
        self.changes.append(int(((chances >= 0.5) != (self._chances >= 0.5)).sum()))
        self._sheet, self._answers, self._chances = sheet, answers, chances
