"""Measure a result against a truth, or estimate its errors from a reviewed sample."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.fields.encoded import encodings_in
from samewise.jobs.evaluation.bias import by_group, group_columns
from samewise.jobs.evaluation.comparing import compare, with_ids
from samewise.jobs.evaluation.linkage import Linkage, of_table, of_trace
from samewise.jobs.evaluation.truth import SIDES, read_truth, truth_columns
from samewise.jobs.inputs import paths_among
from samewise.jobs.naming import FINGERPRINTS, Side
from samewise.jobs.options import Names
from samewise.jobs.outputs import write_summary
from samewise.jobs.result import Result
from samewise.jobs.side_by_side import values_of
from samewise.tables import PathLike, TableLike, check_distinct, check_output, write_table

_LONGEST = 300


@dataclass(frozen=True)
class Evaluation:
    summary: dict[str, Any]
    # The false and the missed links, each worst first, with the values of both rows.
    errors: pl.DataFrame = field(repr=False)

    @property
    def curve(self) -> pl.DataFrame:
        """Precision, recall and F1 at each cut-off."""
        return pl.DataFrame(self.summary.get("curve"))

    @property
    def calibration(self) -> pl.DataFrame:
        """For each band of probability, the share of matches that was predicted and observed."""
        return pl.DataFrame(self.summary.get("calibration"))


def _records(side: Side, rows: pl.Series) -> pl.Series:
    """Each row's values as one text."""
    secret = {name for one in side.inputs for name in encodings_in(one.stored)}
    values = values_of(side.inputs, rows.to_numpy())
    cells = [v.alias("").replace("", None) for name, v in values.items() if name not in secret]
    blank = pl.repeat(None, len(rows), dtype=pl.String, eager=True)
    text = pl.select(pl.concat_str(blank, *cells, separator=" | ", ignore_nulls=True))
    return text.to_series().str.head(_LONGEST).replace("", None)


def _check_unlinked_rows(linkage: Linkage, groups: list[str]) -> None:
    sides = zip(linkage.naming.inputs, SIDES, strict=False)
    at_hand = {name for one, side in sides if side not in linkage.partial for name in one.columns}
    if linkage.partial and set(groups) - at_hand:
        raise SamewiseError(
            "--by needs the unlinked rows, which this table of links lacks. Write it with "
            "--keep all, or give --by and --truth to `samewise link` itself."
        )


def evaluate(
    result: Result | TableLike,
    truth: TableLike,
    *,
    id: str | None = None,
    by: Names = None,
    errors: PathLike | None = None,
    summary: PathLike | None = None,
) -> Evaluation:
    """Compare a `Result`, or the table that a job wrote, with what is known to be true.

    `truth` has `id` and `entity`, or `left_id` and `right_id` for all the matches; or it is a
    filled-in review sample. docs/evaluation.md describes the figures.
    """
    read = paths_among([truth] if isinstance(result, Result) else [result, truth])
    if isinstance(result, Result):
        read += [one["name"] for one in result.summary["provenance"]["read"] if one["name"]]
    for path in filter(None, (errors, summary)):
        check_output(path, read, table=path is errors)
    check_distinct([errors, summary])

    columns = truth_columns(truth)
    if isinstance(result, Result):
        linkage = of_trace(result._trace)
    else:
        linkage = of_table(result, columns, id)
        # A written row may no longer read as it did, but it keeps its id.
        columns = {name: one for name, one in columns.items() if name not in FINGERPRINTS}
    naming, groups = linkage.naming, group_columns(by, linkage.naming)
    _check_unlinked_rows(linkage, groups)
    known = read_truth(columns, naming)

    figures, wrong = compare(linkage, known)
    if groups:
        figures |= by_group(groups, linkage, known, None)
    listed = with_ids(wrong, linkage).with_columns(
        left_record=_records(naming.sides[0], wrong["left"]),
        right_record=_records(naming.sides[1], wrong["right"] - naming.offset),
    )
    if errors is not None:
        write_table(listed, errors)
    if summary is not None:
        write_summary(figures, summary)
    return Evaluation(figures, listed)
