"""From two ids to their explanation."""

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.jobs.explaining import boards, matching
from samewise.jobs.pipeline import Run
from samewise.jobs.trace import Trace
from samewise.report.explanation import Explanation


def explain(trace: Trace, left: object, right: object) -> Explanation:
    one, other = (
        int(side.named(pl.Series([str(id)]), "explain")[0])
        for side, id in zip(trace.naming.sides, (left, right), strict=True)
    )
    rows = one, other + trace.naming.offset
    if rows[0] == rows[1]:
        raise SamewiseError(f"Both ids name the record {str(left)!r}. Give two different ones.")
    return explain_rows(trace, *rows)


def explain_rows(trace: Trace, left: int, right: int) -> Explanation:
    """The rows are numbered as in `trace`."""
    if isinstance(trace.run, Run):
        return matching.explanation(trace, trace.run, (left, right))
    return boards.explanation(trace, trace.run, (left, right))
