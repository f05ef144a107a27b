"""How scores, entities' sizes, and a panel's tenure and turnover are distributed."""

from dataclasses import replace
from typing import Any

import numpy as np

from samewise.core.arrays import Bools, Floats, Rows
from samewise.jobs.panel.judging import cut_off, judge
from samewise.jobs.panel.study import SPAN, Study
from samewise.jobs.trace import Trace
from samewise.report.charts import Histogram, histogram
from samewise.report.facts import Count, Turnover

# Each class of sizes starts at one of these.
_CLASSES = (0, 1, 2, 3, 4, 5, 6, 11, 21, 51, 101, 1001)
# A job keeps no pair under its least score, so some boards are scored again down to this much less.
_MARGIN, _SPANS = 5.0, 3


def _weighted_scores(trace: Trace, data: Study) -> tuple[Floats, Bools]:
    least, people = cut_off(trace.model, "weighted") - _MARGIN, trace.entities[data.boards.rows]
    span = slice(0, data.boards.spans(SPAN)[:_SPANS][-1].stop)
    judged = judge(data.boards, data.evidence, span, trace.model, "weighted", least)
    return judged.strengths, people[judged.pairs.left] == people[judged.pairs.right]


def scores(trace: Trace, summary: dict[str, Any]) -> Histogram | None:
    run, model = trace.run, trace.model
    additive = model.method == "weighted"
    if isinstance(run, Study) and additive:
        strengths, linked = _weighted_scores(trace, run)
        cuts = {"least score": cut_off(model, model.method)}
        sampled = len(run.boards.spans(SPAN)) > _SPANS
    else:
        strengths, linked, sampled = trace.decided.strengths, trace.decided.linked, False
        cuts = {"threshold": model.threshold}
    if lower := summary.get("review", {}).get("threshold"):
        cuts["review from"] = lower
    if model.method == "rules" or not len(strengths):
        return None
    return replace(histogram(strengths, linked, cuts, additive=additive), sampled=sampled)


def _in_classes(sizes: Rows, first: int) -> list[Count]:
    largest = int(sizes.max(initial=first))
    starts = [start for start in _CLASSES if first <= start <= largest]
    ends = [start - 1 for start in starts[1:]] + [largest]
    counts = np.add.reduceat(np.bincount(sizes, minlength=largest + 1), starts).tolist()
    return [
        Count(f"{start:,}" if start == end else f"{start:,}–{end:,}", count)
        for start, end, count in zip(starts, ends, counts, strict=True)
    ]


def _seats(trace: Trace, data: Study) -> tuple[Rows, Rows, Rows]:
    """Each seat's person and filing, sorted by both; and one record of each filing."""
    boards = data.boards
    records = np.flatnonzero(boards.current)
    filings = boards.filings[records]
    numbers = np.cumsum(np.bincount(filings) > 0) - 1
    firsts = np.zeros(numbers.max(initial=-1) + 1, np.int64)
    firsts[numbers[filings]] = records
    seats = np.sort(trace.entities[boards.rows[records]] << 32 | numbers[filings])
    return seats >> 32, seats & 0xFFFFFFFF, firsts


def sizes(trace: Trace) -> dict[str, list[Count]]:
    if isinstance(trace.run, Study):
        years = np.bincount(_seats(trace, trace.run)[0])
        counts = np.bincount(years)[1:].tolist()
        return {"years seen": [Count(str(n), count) for n, count in enumerate(counts, 1)]}
    if trace.model.job == "dedupe":
        found = np.bincount(trace.entities)
        return {"records": _in_classes(found[found > 0], 1)}
    links = trace.decided.pairs.take(trace.decided.linked)
    partners = np.bincount(np.concatenate(links), minlength=len(trace.entities))
    sides = np.split(partners, [trace.naming.offset])
    return {one.name: _in_classes(side, 0) for one, side in zip(trace.inputs, sides, strict=True)}


def turnover(trace: Trace, data: Study) -> list[Turnover]:
    """Who joined or left, against the organization's previous or next filing."""
    people, filings, firsts = _seats(trace, data)
    orgs, years = data.boards.orgs[firsts], data.boards.years[firsts][filings]
    stays = (np.diff(people) == 0) & (np.diff(filings) == 1)
    follows = np.diff(orgs) == 0
    seats = np.bincount(years)

    def shares(stayed: Bools, comparable: Bools) -> list[float | None]:
        counted = comparable[filings]
        gone, of = (np.bincount(years, some).tolist() for some in (counted & ~stayed, counted))
        return [part / whole if whole else None for part, whole in zip(gone, of, strict=True)]

    if not len(people):
        return []
    joined = shares(np.append(False, stays), np.append(False, follows))
    left = shares(np.append(stays, False), np.append(follows, False))
    return [Turnover(y, int(seats[y]), joined[y], left[y]) for y in np.flatnonzero(seats).tolist()]
