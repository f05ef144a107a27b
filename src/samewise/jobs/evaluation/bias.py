"""A result's link rates and errors by group. The tables are read one column at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from samewise.analysis import accuracy, coverage
from samewise.analysis.accuracy import Accuracy
from samewise.analysis.curves import defined_rates
from samewise.analysis.samples import weights_of
from samewise.core.arrays import Bools, Floats
from samewise.core.errors import SamewiseError, unknown_column
from samewise.fields.encoded import encodings_in, without_encodings
from samewise.jobs.evaluation.linkage import Linkage
from samewise.jobs.evaluation.measuring import links_and_matches
from samewise.jobs.evaluation.truth import SIDES, Answered, Truth
from samewise.jobs.naming import Naming, Side
from samewise.jobs.options import Names, names
from samewise.jobs.preparing import SOURCE
from samewise.jobs.row_ids import sources_of
from samewise.resolving.answers import UNSURE, YES
from samewise.tables import Table, stacked

Lines = list[dict[str, Any]]


def _table(side: Side) -> Table:
    table = stacked([without_encodings(one.stored) for one in side.inputs])
    if len(side.inputs) > 1 and SOURCE not in table.columns:
        return table.hstack([sources_of(side.inputs).alias(SOURCE)])
    return table


def group_columns(by: Names, naming: Naming) -> list[str]:
    """The columns of --by, once each. An unknown or an encoded one is refused."""
    known = [name for one in naming.inputs for name in one.columns]
    if len(naming.sides[0].inputs) > 1:
        known.append(SOURCE)
    for name in names(by):
        if name not in known:
            raise unknown_column(name, list(dict.fromkeys(known)), "--by")
        if any(name in encodings_in(one.stored) for one in naming.inputs):
            raise SamewiseError(f"--by would show the encoded {name!r}. Name a plain column.")
    return list(dict.fromkeys(names(by)))


def _measured_by_row(linkage: Linkage, truth: Truth | Answered) -> Floats:
    """For each row, its pairs that are right, found and true."""
    rows = len(linkage.entities)
    if isinstance(truth, Answered):
        sure = truth.said != UNSURE
        weights = 1.0 if truth.sample is None else weights_of(truth.sample)[sure]
        pairs = truth.pairs.take(sure)
        return accuracy.by_row(pairs, linkage.joins(pairs), truth.said[sure] == YES, rows, weights)
    if linkage.links is not None:
        return accuracy.by_row(*links_and_matches(linkage, truth), rows)
    known, counts = truth.entities >= 0, np.zeros((3, rows))
    counts[:, known] = accuracy.overlaps(linkage.entities[known], truth.entities[known]) - 1
    return counts


def _errors(prefix: str, found: Accuracy, share: float) -> dict[str, float | None]:
    figures = defined_rates(found)
    figures["false_links"] = round(found.false_links * share, 1)
    figures["missed_links"] = round(found.missed_links * share, 1)
    return {prefix + name: value for name, value in figures.items()}


def _of_side(
    by: Sequence[str], side: Side, linked: Bools, counts: dict[str, Floats], share: float
) -> dict[str, Lines]:
    table, groups = _table(side), []
    for name in (name for name in by if name in table.columns):
        found = coverage.groups_of(table.get_column(name))
        rows = coverage.link_rates(found, linked)
        for prefix, by_row in counts.items():
            for row, one in zip(rows, coverage.accuracies(found, by_row), strict=True):
                row |= _errors(prefix, one, share)
        groups += [{"column": name, **row} for row in rows if row["records"]]
    ids = {one.id_column for one in side.inputs}
    columns = (table.get_column(name) for name in table.columns if name not in ids)
    return {"groups": groups, "differences": coverage.differences(columns, linked)}


def by_group(
    by: Sequence[str], linkage: Linkage, truth: Truth | Answered | None, expected: Floats | None
) -> dict[str, Lines]:
    """The summary's `groups` and `differences`. `expected` is as from `expected_by_row`."""
    naming, counts = linkage.naming, {}
    if truth:
        counts[""] = _measured_by_row(linkage, truth)
    if expected is not None:
        counts["estimated_"] = expected
    linked = np.bincount(linkage.entities)[linkage.entities] > 1
    if naming.link:
        figures: dict[str, Lines] = {"groups": [], "differences": []}
        spans = slice(naming.offset), slice(naming.offset, None)
        for name, side, rows in zip(SIDES, naming.sides, spans, strict=True):
            if name not in linkage.partial:
                own = {prefix: by_row[:, rows] for prefix, by_row in counts.items()}
                for key, found in _of_side(by, side, linked[rows], own, 1).items():
                    figures[key] += [
                        {"column": row["column"], "side": name, **row} for row in found
                    ]
    else:
        # Within one table, both rows of a pair have counted it.
        figures = _of_side(by, naming.sides[0], linked, counts, 0.5)
    figures["differences"].sort(key=lambda one: -abs(one["standardized_difference"]))
    return figures
