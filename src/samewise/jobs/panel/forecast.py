"""The errors that a panel's model expects."""

from dataclasses import replace

import numpy as np

from samewise.analysis import groupings
from samewise.analysis.expectations import Expected, Forecast, together, unlinked
from samewise.core.arrays import Floats, Rows
from samewise.core.model import Model
from samewise.core.pairs import Pairs, concat
from samewise.core.threads import in_parallel
from samewise.jobs.panel.judging import judge
from samewise.jobs.panel.study import SPAN, Study

# The bits against two records of one filing.
_CONFLICT = 20.0


def _of_span(data: Study, model: Model, entities: Rows, span: slice) -> Forecast:
    boards = data.boards
    rows, filings = boards.rows[span], boards.filings[span]
    judged = judge(boards, data.evidence, span, model, model.method, model.threshold)
    pairs = Pairs(judged.pairs.left - span.start, judged.pairs.right - span.start)
    # Each person is named by its first record, so that the order of the rows changes nothing.
    _, firsts, people = np.unique(entities[rows], return_index=True, return_inverse=True)
    people = firsts[people]

    def unscored(some: Pairs) -> tuple[Floats, Floats]:
        return np.zeros(some.size), _CONFLICT * (filings[some.left] == filings[some.right])

    grouped = groupings.Grouped(
        people,
        np.arange(len(rows)),
        people,
        pairs,
        judged.strengths,
        people[pairs.left] == people[pairs.right],
        unscored,
        model.threshold,
    )
    links, indirect = groupings.inside(grouped, 2 * SPAN)
    expected = together([links, groupings.missed(grouped, concat([]), SPAN)])
    return Forecast(expected.among(rows), indirect=indirect)


def _repeats(data: Study, entities: Rows, sizes: Rows) -> Expected:
    """A person's second row in a filing is known for that person's, yet stays alone by default."""
    leads = np.append(data.boards.rows, -1)[data.seats.records]
    rows = np.flatnonzero((leads >= 0) & (entities != entities[leads]))
    people = entities[leads[rows]]
    weights = sizes[people] + (np.bincount(people)[people] - 1) / 2
    return unlinked(Pairs(rows, leads[rows]), weights, np.ones(len(rows)), np.zeros(len(rows)))


def of_panel(data: Study, model: Model, entities: Rows, most: int) -> Forecast:
    """From the first boards, of about `most` records. They stand in the order of a hash."""
    boards = data.boards
    some = boards.spans(most)[0]
    parts = in_parallel(
        lambda span: _of_span(data, model, entities, span), boards.spans(SPAN, some)
    )
    expected = together([part.expected for part in parts])
    sizes = np.bincount(entities)
    found = expected.accuracy.found
    growth = (sizes * (sizes - 1) // 2).sum() / found if found else boards.size / max(some.stop, 1)
    expected = replace(expected, weights=expected.weights * growth)
    return replace(parts[0], expected=together([expected, _repeats(data, entities, sizes)]))
