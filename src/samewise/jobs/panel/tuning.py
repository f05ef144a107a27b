"""Precision and recall by cut-off, on organizations that the model was not fitted on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from samewise.analysis import curves
from samewise.analysis.accuracy import Accuracy, tally
from samewise.core.arrays import Array, Bools
from samewise.core.errors import SamewiseError
from samewise.core.model import Model
from samewise.core.pairs import Pairs
from samewise.core.progress import Progress
from samewise.core.threads import in_parallel
from samewise.jobs.evaluation.truth import Truth, read_truth, truth_columns
from samewise.jobs.inputs import paths_among
from samewise.jobs.naming import Naming
from samewise.jobs.options import Names
from samewise.jobs.panel.answers import SILVER_RULE, from_entities, silver
from samewise.jobs.panel.boards import Boards
from samewise.jobs.panel.candidates import drawn_pairs
from samewise.jobs.panel.evidence import seats_of_surname
from samewise.jobs.panel.judging import cut_off
from samewise.jobs.panel.settings import NicknamesLike, settle
from samewise.jobs.panel.study import SPAN, Study, fit, read_answers, study
from samewise.jobs.panel.sweeping import cut_offs, people_at
from samewise.resolving.answers import UNSURE, YES, Answers
from samewise.tables import PathLike, TableLike, check_output, write_table

_MOST_PAIRS = 5_000_000


@dataclass(frozen=True)
class Tuning:
    # A row for each cut-off, with precision, recall and F1, overall and on family boards.
    table: pl.DataFrame
    model: Model
    summary: dict[str, Any]


def _on_family_boards(boards: Boards, span: slice) -> Bools:
    """Whether one surname has had three seats, and a third of all, on each record's board."""
    kin, seats = seats_of_surname(boards, span)
    orgs = boards.orgs[span]
    return np.isin(orgs, orgs[(kin >= 3) & (3 * kin >= seats)])


def _answers(data: Study, labels: TableLike | None, truth: TableLike | None) -> Answers | None:
    if truth is None:
        return None if labels is None else read_answers(data, labels)
    known = read_truth(truth_columns(truth), Naming([data.source], False))
    if not isinstance(known, Truth):
        raise SamewiseError("The table given to --truth has labels. Give it as --labels.")
    return from_entities(known.entities[data.boards.rows].astype(np.int32))


def _halfway(boards: Boards, answers: Answers | None, source: str) -> int:
    """The first record held out: half of the organizations that have answers come before it."""
    orgs = boards.orgs
    if answers:
        orgs = orgs[np.concatenate([*answers.yes, *answers.no, np.flatnonzero(answers.closed)])]
    if len(orgs := np.unique(orgs)) < 2:
        raise SamewiseError(
            "Tuning fits on some organizations and measures on the others, so it needs "
            f"{source if answers else 'rows'} for two or more."
        )
    return int(np.searchsorted(boards.orgs, orgs[len(orgs) // 2]))


def _tally(
    data: Study, model: Model, span: slice, cuts: list[float], answer: Callable[[Pairs], Array]
) -> Array:
    """For each cut-off, overall and on family boards: the pairs that are right, found and true."""
    boards = data.boards
    pairs = drawn_pairs(boards, span, _MOST_PAIRS)
    said = answer(pairs)
    pairs, true = pairs.take(said != UNSURE), said[said != UNSURE] == YES
    left, right = pairs.left - span.start, pairs.right - span.start
    family = _on_family_boards(boards, span)[left]
    counts = []
    for entities in people_at(data, model, span, cuts):
        found = entities[left] == entities[right]
        counts.append([tally(found, true), tally(found[family], true[family])])
    return np.array(counts)


def _figures(counts: Array, prefix: str) -> dict[str, float | None]:
    rates = curves.rates(Accuracy(*counts.tolist()), 4)
    return {prefix + name: rate if counts.any() else None for name, rate in rates.items()}


def tune(
    panel: TableLike,
    *,
    labels: TableLike | None = None,
    truth: TableLike | None = None,
    id: str | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Names = None,
    method: str | None = None,
    weights: Mapping[str, float | str] | None = None,
    nicknames: NicknamesLike = None,
    follow_mergers: bool = False,
    output: PathLike | None = None,
) -> Tuning:
    """Fit on half of a panel's organizations, and link the others at a range of cut-offs.

    `truth` is as for `evaluate`. With neither it nor `labels`, silver labels are used.
    """
    if labels is not None and truth is not None:
        raise SamewiseError("Both --labels and --truth are given. Keep one.")
    settings = settle(method, weights=weights, nicknames=nicknames)
    if output is not None:
        check_output(output, paths_among([panel, labels, truth, nicknames]))
    data = study(panel, settings, Progress(), id, columns, ignore, follow_mergers)
    boards, answers = data.boards, _answers(data, labels, truth)
    source = "silver" if not answers else "labels" if truth is None else "truth"
    half = _halfway(boards, answers, source)
    model = fit(data, answers, half)

    cuts, answer = cut_offs(model), answers.of if answers else silver(boards)
    spans = boards.spans(SPAN, slice(half, boards.size))
    counts = np.sum(in_parallel(lambda s: _tally(data, model, s, cuts, answer), spans), axis=0)
    points = {cut: Accuracy(*one) for cut, one in zip(cuts, counts[:, 0].tolist(), strict=True)}
    best = curves.figures(points, cut_off(model, model.method), model.method == "weighted")["best"]
    (option,) = best
    rows = [
        {option: cut, **_figures(overall, ""), **_figures(family, "family_")}
        for cut, (overall, family) in zip(cuts, counts, strict=True)
    ]
    table = pl.DataFrame(rows).cast(pl.Float64)
    if output is not None:
        write_table(table, output)
    summary = {
        "method": model.method,
        "labels": source,
        **({} if answers else {"rule": SILVER_RULE}),
        "fitted_on": int(boards.orgs[half]),
        "held_out": int(boards.orgs[-1] + 1 - boards.orgs[half]),
        "matches": int(counts[0, 0, 2]),
        "family_matches": int(counts[0, 1, 2]),
        "best": best,
    }
    return Tuning(table, model, summary)
