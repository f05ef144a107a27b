"""Everything that can be done on the review page. Several tabs and threads may share one desk."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from threading import RLock

import numpy as np
import polars as pl

from samewise.core.arrays import Rows
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs
from samewise.jobs.explaining.explain import explain_rows
from samewise.jobs.guided.label_file import WORDS, Lines, all_say
from samewise.jobs.guided.sitting import Sitting
from samewise.jobs.labels import read_columns, read_lines
from samewise.jobs.review import edits
from samewise.jobs.review.runner import Runner
from samewise.jobs.review.search import search, searchable
from samewise.jobs.review.state import State, state_of
from samewise.jobs.review.views import View, entities_view, pair_view
from samewise.report.explanation import Explanation
from samewise.resolving.answers import NO, UNSURE


class Desk:
    def __init__(self, sitting: Sitting, runner: Runner) -> None:
        self.runner, self._sitting, self._subject = runner, sitting, sitting.subject
        self.names = [one.name for one in self._subject.naming.inputs]
        self._texts = pl.concat(map(searchable, self._subject.naming.inputs), rechunk=True)
        self._lock, self._known = RLock(), state_of(runner.last, self._subject, sitting.lines)
        # Each tab takes back only its own decisions.
        self._history: defaultdict[str, list[edits.Edit]] = defaultdict(list)
        self._warm_up()

    def _warm_up(self) -> None:
        """Load kernels and work out names now, so that the first answer is as quick as any."""
        if (pair := self._sitting.next_pair()) is not None:
            imagined = all_say(NO, pair)
            state_of(self.runner.last, self._subject, imagined)
            table = imagined.table(self._subject.naming)
            read_lines(read_columns(table, (), ""), self._subject.naming)
            self.explain(np.concatenate(pair).tolist())

    @contextmanager
    def _current(self) -> Iterator[State]:
        with self._lock:
            self._sitting.catch_up()
            last, known = self.runner.last, self._known
            if known.last is not last or known.lines is not self._sitting.lines:
                self._known = state_of(last, self._subject, self._sitting.lines)
            yield self._known

    def state(self, tab: str) -> View:
        # Read before the last run, so that finished work is never shown with the older result.
        working, problem = self.runner.working, self.runner.problem
        with self._current() as now:
            history, naming = self._history.get(tab), self._subject.naming
            return {
                "records": len(now.entities),
                "entities": int((now.sizes > naming.link).sum()),
                "answers": self._sitting.counts,
                "changes": self._sitting.changes[-5:],
                "queue": now.queue.pairs.size,
                "threshold": now.last.result.model.threshold,
                "cautions": now.last.result.summary.get("poor_fit", []),
                "stale": not now.lines.says_the_same(now.last.lines),
                "undo": history[-1].name if history else None,
                "runs": self.runner.runs,
                "working": working,
                "problem": problem,
            }

    def question(self) -> View | None:
        with self._current():
            pair = self._sitting.next_pair()
            return pair and pair_view(self._subject, pair, self._sitting.belief(pair))

    def queued(self, place: int) -> View | None:
        with self._current() as now:
            place = min(place, now.queue.pairs.size - 1)
            if place < 0:
                return None
            one = now.queue.take(slice(place, place + 1))
            return pair_view(self._subject, one.pairs, one.chances[0]) | {"place": place}

    def explain(self, rows: Sequence[int]) -> Explanation:
        pair, result = self._pair(rows), self.runner.last.result
        return explain_rows(result._trace, int(pair.left[0]), int(pair.right[0]))

    def search(self, query: str) -> View:
        """Without a query, the entities that are least sure."""
        if not query.strip():
            return self.entities(self.runner.last.least_sure)
        rows, count = search(self._texts, query)
        return self.entities(rows) | {"found": count}

    def entities(self, rows: Sequence[int] | Rows) -> View:
        with self._current() as now:
            labelled, confidence = np.concatenate(now.lines.labels.pairs), now.last.confidence
            wanted = self._rows(rows)
            return entities_view(self._subject, now.entities, wanted, confidence, labelled)

    def answer(self, tab: str, rows: Sequence[int], same: bool | None) -> None:
        pair, said = self._pair(rows), UNSURE if same is None else int(same)
        name = f"marking a pair as {WORDS[said]}"
        self._decide(tab, name, lambda lines: lines.answered(pair, said), pair)

    def split(self, tab: str, rows: Sequence[int], size: int) -> None:
        """Take rows out of their entity, which was seen with `size` rows."""
        with self._current() as now:
            members, *more = self._members(now, rows, size)
            ticked = np.isin(members, rows)
            if more or ticked.all():
                raise SamewiseError("Choose some of one entity's records, but not all of them.")
            leaving, staying = self._movable(members[ticked]), self._movable(members[~ticked])
            change = partial(edits.split, leaving=leaving, staying=staying, subject=self._subject)
            self._decide(tab, "a split", change)

    def merge(self, tab: str, rows: Sequence[int], size: int) -> None:
        """Join the entities of these rows, which were seen with `size` rows in all."""
        with self._current() as now:
            entities = [self._movable(members) for members in self._members(now, rows, size)]
            if len(entities) < 2:
                raise SamewiseError("These records are one entity already.")
            naming = self._subject.naming
            self._decide(tab, "a merge", lambda lines: edits.merge(lines, entities, naming))

    def undo(self, tab: str) -> View:
        """Take back the tab's last decision. Gives its name, and its pair if it was an answer."""
        with self._current() as now:
            if not (history := self._history.get(tab)):
                raise SamewiseError("There is nothing to undo in this tab.")
            edit = history[-1]
            self._sitting.revise(edit.undone)
            history.pop()
            pair = edit.asked
            return {
                "name": edit.name,
                "pair": pair and pair_view(self._subject, pair, self._sitting.belief(pair)),
                "trained": edit.added.besides(now.last.lines).size < edit.added.size,
            }

    def retrain(self, threshold: float | None, download: str | None = None) -> None:
        with self._current() as now:
            self.runner.start(now.lines, threshold, download)

    def _decide(
        self, tab: str, name: str, change: Callable[[Lines], Lines], asked: Pairs | None = None
    ) -> None:
        with self._lock:
            before = self._sitting.revise(change)
            after = self._sitting.lines
            self._history[tab].append(
                edits.Edit(name, before.besides(after), after.besides(before), asked)
            )

    def _rows(self, rows: Sequence[int] | Rows) -> Rows:
        given = np.array(rows, np.int64)
        if ((given < 0) | (given >= len(self._subject.records))).any():
            raise SamewiseError("There is no such record. Reload the page.")
        return given

    def _pair(self, rows: Sequence[int]) -> Pairs:
        (one, other), naming = np.sort(self._rows(rows)), self._subject.naming
        if one == other or (naming.link and not one < naming.offset <= other):
            raise SamewiseError("These two records are no pair. Reload the page.")
        return Pairs(np.array([one]), np.array([other]))

    def _members(self, now: State, rows: Sequence[int], size: int) -> list[Rows]:
        """The rows of each of these rows' entities, if the page showed them as they are."""
        entities = np.unique(now.entities[self._rows(rows)])
        if now.sizes[entities].sum() != size:
            raise SamewiseError("These records have meanwhile been regrouped. Look at them again.")
        return [np.flatnonzero(now.entities == entity) for entity in entities]

    def _movable(self, rows: Rows) -> Rows:
        """In a panel, only the rows that were compared can be labelled."""
        if self.runner.job != "panel":
            return rows
        if not len(firsts := rows[self._subject.firsts(rows) == rows]):
            raise SamewiseError(
                "A row that repeats another in its filing, or has no usable name, organization "
                "or year, cannot be moved by itself."
            )
        return firsts
