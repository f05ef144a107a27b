"""Linked files from a result, from the output of `link`, or from another tool's scored pairs."""

from dataclasses import replace

import numpy as np
import polars as pl

from samewise.core.arrays import Floats
from samewise.core.errors import SamewiseError, unknown_column
from samewise.core.pairs import Pairs, concat, once_each
from samewise.jobs.evaluation import link_table
from samewise.jobs.evaluation.truth import SIDES
from samewise.jobs.inference.linkage import LinkedFiles, of_result
from samewise.jobs.inputs import Input, load
from samewise.jobs.link import chosen_cardinality
from samewise.jobs.naming import ENDS, Side
from samewise.jobs.options import Names, Options, names
from samewise.jobs.pipeline import THRESHOLD
from samewise.jobs.result import Result
from samewise.resolving.competition import settle
from samewise.tables import TableLike, as_text, read_table

_SYNONYMS = {
    "left_id": ("id_left", "unique_id_l", "id_l"),
    "right_id": ("id_right", "unique_id_r", "id_r"),
    "probability": ("match_probability", "prob", "p"),
}
# A column of both files on which this share of the links agree is taken to have been evidence.
_AGREEING = 0.8


def _probabilities(column: pl.Series) -> Floats:
    numbers = link_table.probabilities(column)
    if numbers.has_nulls():
        wrong = as_text(column.filter(numbers.is_null()))[0] or ""
        raise SamewiseError(
            f"The links' column {column.name!r} holds {wrong!r}. It needs probabilities, "
            "from 0 to 1. Where there are none, fill in 1, and give a --rate or a --review."
        )
    return numbers.to_numpy()


def _file_within(table: pl.DataFrame, side: str) -> Input:
    file = link_table.file_within(table, side, f"the {side} file")
    if file.columns == ["id"]:
        raise SamewiseError(
            f"The table of links has no columns of the {side} file. "
            "Name the two files with --left and --right."
        )
    return file


def _with_runners_up(found: LinkedFiles, table: pl.DataFrame) -> LinkedFiles:
    """The output of `link` has only links, each with its left record's next best candidate."""
    ids = as_text(table["runner_up_id"])
    rows = Side(found.files[1:]).places(ids)
    known = (rows.is_not_null() & (ids != "")).fill_null(False)
    others = Pairs(found.pairs.left[known.to_numpy()], rows.filter(known).cast(pl.Int64).to_numpy())
    chances = _probabilities(table["runner_up_probability"].filter(known))
    # Each of a record's links names its runner-up again.
    new = once_each(others)
    new = new[~np.isin(others.take(new).packed(), found.pairs.packed())]
    return replace(
        found,
        pairs=concat([found.pairs, others.take(new)]),
        chances=np.append(found.chances, chances[new]),
        linked=np.repeat([True, False], [found.pairs.size, len(new)]),
    )


def _with_links(found: LinkedFiles, table: pl.DataFrame) -> LinkedFiles:
    """Which pairs are links: all in the output of `link`, those so marked, or the likely ones."""
    if {"runner_up_id", "runner_up_probability"} <= set(table.columns):
        return _with_runners_up(found, table)
    if "linked" in table.columns:
        return replace(found, linked=link_table.marked_as_linked(table).to_numpy())
    if found.cardinality != "many-to-many":
        # Such a tool judges each pair by itself, so two rivals may both be near certain.
        odds = found.chances / np.maximum(1 - found.chances, 1e-12)
        bits = np.log2(np.maximum(odds, 1e-30))
        found = replace(found, chances=settle(found.pairs, bits, found.cardinality))
    return found.at(THRESHOLD)


def _likely_evidence(found: LinkedFiles) -> frozenset[str]:
    links, evidence = found.pairs.take(found.linked), set()
    links = links.take(slice(None, None, links.size // 5000 + 1))
    for name in set.intersection(*({*one.columns} - {one.id_column} for one in found.files)):
        left, right = (as_text(found.column(side, name)[links[side]]) for side in (0, 1))
        agreeing = (left.str.to_lowercase() == right.str.to_lowercase()).drop_nulls()
        if agreeing.len() and agreeing.sum() >= _AGREEING * agreeing.len():
            evidence.add(name)
    return frozenset(evidence)


def _of_table(table: pl.DataFrame, files: list[Input] | None, cardinality: str) -> LinkedFiles:
    table = link_table.with_our_headers(table, _SYNONYMS)
    if lacking := [name for name in _SYNONYMS if name not in table.columns]:
        raise SamewiseError(
            f"The table of links has no column {lacking[0]!r}. It needs left_id, right_id and "
            f"probability, and has {', '.join(table.columns[:30])}."
        )
    table = link_table.with_null_ids(table)
    partial = () if files else link_table.sides_without_unlinked(table)
    left, right = files or [_file_within(table, side) for side in SIDES]
    table = table.drop_nulls(ENDS)
    pairs = Pairs(
        Side([left]).named(table["left_id"], "The table of links"),
        Side([right]).named(table["right_id"], "The table of links"),
    )
    chances = _probabilities(table["probability"])
    unlinked = LinkedFiles(
        (left, right),
        pairs,
        chances,
        linked=np.zeros(pairs.size, bool),
        cardinality=chosen_cardinality(cardinality) or "many-to-many",
        partial=partial,
        lowest=chances.min(initial=1),
    )
    found = _with_links(unlinked, table)
    if len(order := once_each(found.pairs)) < found.pairs.size:
        raise SamewiseError("The table of links has a pair twice. Keep one row for each pair.")
    found, least = found.take(order), found.chances[found.linked].min(initial=THRESHOLD)
    evidence = _likely_evidence(found)
    return replace(found, threshold=float(least), evidence=(evidence, evidence))


def _with_evidence(found: LinkedFiles, evidence: Names) -> LinkedFiles:
    given, (left, right) = frozenset(names(evidence)) - {""}, (one.columns for one in found.files)
    if unknown := given - {*left, *right}:
        raise unknown_column(min(unknown), left + right, "--evidence")
    return replace(found, evidence=(given & {*left}, given & {*right}))


def linked_files(
    links: Result | TableLike,
    left: TableLike | None,
    right: TableLike | None,
    *,
    id: str | None,
    cardinality: str,
    threshold: float | None,
    evidence: Names,
) -> LinkedFiles:
    if isinstance(links, Result):
        if left is not None or right is not None or id or cardinality != "auto":
            raise SamewiseError(
                "A result knows its files. Leave out left, right, id and cardinality."
            )
        found = of_result(links)
    elif (left is None) != (right is None):
        raise SamewiseError("Name both files, with --left and --right, or neither.")
    else:
        files = None if left is None or right is None else load([left, right], Options(id))
        found = _of_table(read_table(links), files, cardinality)
    if evidence is not None:
        found = _with_evidence(found, evidence)
    return found if threshold is None else found.at(threshold)
