"""Give each person in a panel of boards one id across the years."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, Unpack

import numpy as np

from samewise.analysis.accuracy import of_entities
from samewise.core.arrays import Bools, Rows
from samewise.core.keywords import documented
from samewise.core.model import Method, Model
from samewise.core.pairs import ordered
from samewise.core.progress import Watcher
from samewise.core.threads import in_parallel
from samewise.jobs.evaluation.checks import checks_for
from samewise.jobs.inputs import Opened, columns_with, with_added
from samewise.jobs.job import Job, begin
from samewise.jobs.keywords import PanelKeywords
from samewise.jobs.labels import Labels, read_labels
from samewise.jobs.panel.answers import from_labels, on_records
from samewise.jobs.panel.candidates import count_pairs
from samewise.jobs.panel.inspecting import scored
from samewise.jobs.panel.judging import cut_off, judge
from samewise.jobs.panel.output import ADDED, ID, REPEAT_OF, added_columns, service
from samewise.jobs.panel.people import People, resolve
from samewise.jobs.panel.settings import Settings, settle
from samewise.jobs.panel.study import SPAN, Study, fit, study
from samewise.jobs.previous import continued, read_previous
from samewise.jobs.result import Result, continuing
from samewise.jobs.trace import Decided, Trace
from samewise.tables import TableLike, check_refill


@documented
def link_panel(panel: TableLike, **keywords: Unpack[PanelKeywords]) -> Result:
    """Give each row an `EMP_ID` that it shares with the same person's rows in other years.

    `panel` is a path, or a Polars, pandas or Arrow table, with `ein`, `taxyr` and `name`.
    No option is needed. One that reads a FILE also takes a table.
    """
    job = begin(link_panel, [panel], keywords)
    return job.run(partial(_link_panel, job, settings_of(job)))


def settings_of(job: Job[PanelKeywords]) -> Settings:
    given = job.given
    scoring = given["method"], given["min_score"], given["weights"]
    return settle(*scoring, job.threshold, given["nicknames"], given["model"])


def _link_panel(job: Job[PanelKeywords], settings: Settings, tables: Sequence[Opened]) -> Result:
    given, clock, fold_repeats = job.given, job.clock, job.given["fold_repeats"]
    choices = given["id"], given["columns"], given["ignore"], given["follow_mergers"]
    data = study(tables[0], settings, clock, *choices)
    boards, source = data.boards, data.source
    job.outputs.merging.check([source])
    check_refill(job.outputs.table, lambda: columns_with([source], ADDED))
    checks = checks_for([source], given["by"], given["truth"])
    earlier = read_previous(given["previous"], ID, [source])
    labels = None if given["labels"] is None else read_labels(given["labels"], source)
    bound = labels and on_records(labels, data.seats.records, boards)
    with clock.stage("fit"):
        fitted = fit(data, from_labels(bound, boards) if bound else None)
    with clock.stage("compare"):
        people, served, agreement = link_boards(data, fitted, bound, clock.watcher)
    with clock.stage("resolve"):
        added, flagged, entities = added_columns(
            boards, data.seats, people, served, source.identities, fold_repeats
        )
        compared = list(data.roles.values())
        kept = continued(earlier, [source], added[ID], compared) if earlier else None
        if kept:
            added |= {name: kept.rename(added[name]) for name in (ID, REPEAT_OF)}
    table = with_added(source.stored, added)
    figures = summarise_boards(data, fitted, people) | {"agreement": agreement, "flagged": flagged}
    if fitted.method == "logistic" and not settings.saved:
        figures["labels"] = "given" if labels else "silver"
    if labels:
        figures["unmet_labels"] = _unmet(labels, data.seats.records, people.entities)

    data = replace(data, labels=bound, fold_repeats=fold_repeats)
    trace = Trace([source], entities, data, partial(_decided, data, fitted, people), fitted)
    figures |= {"seconds": clock.seconds} | checks.figures(trace, clock)
    return continuing(Result(table, fitted, figures, trace), kept)


def _decided(data: Study, model: Model, people: People) -> Decided:
    pairs, strengths = scored(data, model)
    linked = people.entities[pairs.left] == people.entities[pairs.right]
    chances, scores = (None, strengths) if model.method == "weighted" else (strengths, None)
    return Decided(ordered(*pairs.among(data.boards.rows)), chances, linked, scores)


def _agreement(weighted: People, em: People, decisions: int) -> dict[str, Any]:
    both = of_entities(weighted.entities, em.entities)
    share = 1 - (both.found + both.true - 2 * both.right) / max(decisions, 1)
    return {"share": round(share, 6), "decisions": decisions, "links": round(both.f1, 6)}


@dataclass(frozen=True)
class _Linked:
    people: People
    served: tuple[Rows, Bools]


def link_boards(
    data: Study, model: Model, labels: Labels | None, watcher: Watcher
) -> tuple[People, tuple[Rows, Bools], dict[str, Any]]:
    boards, spans, done = data.boards, data.boards.spans(SPAN), count(1)
    # The first span is also linked by the methods that were not chosen, to see how far they agree.
    checks: list[Method] = [m for m in ("weighted", "em") if m != model.method]
    work = [(spans[0], method) for method in checks] + [(span, model.method) for span in spans]

    def link(job: tuple[slice, Method]) -> _Linked:
        span, method = job
        cut = cut_off(model, method)
        judged = judge(boards, data.evidence, span, model, method, cut)
        people = resolve(boards, span, judged, cut, labels)
        watcher("compare", next(done), len(work))
        return _Linked(people, service(boards, span, people.entities))

    found = in_parallel(link, work)
    first = {m: one.people for (span, m), one in zip(work, found, strict=True) if span == spans[0]}
    found = found[len(checks) :]
    people = People(
        np.concatenate([one.people.entities for one in found]),
        np.concatenate([one.people.weakest for one in found]),
        np.concatenate([one.people.namesakes for one in found]),
        sum(one.people.links for one in found),
        sum(one.people.rejected for one in found),
    )
    years, gaps = map(np.concatenate, zip(*(one.served for one in found), strict=True))
    agreement = _agreement(first["weighted"], first["em"], count_pairs(boards, spans[0]))
    return people, (years, gaps), agreement


def _unmet(labels: Labels, records: Rows, entities: Rows) -> int:
    one, other = (np.append(entities, -1)[records[ends]] for ends in labels.pairs)
    unmet = int((((one == other) & (one >= 0)) != labels.matches).sum())
    if unmet:
        warnings.warn(
            f"{unmet:,} of the labels could not be kept: they go against each other, a suffix, or "
            "the rule of one record for each year, or they join two organizations.",
            stacklevel=3,
        )
    return unmet


def summarise_boards(data: Study, model: Model, people: People) -> dict[str, Any]:
    boards, additive = data.boards, model.method == "weighted"
    current = np.bincount(people.entities[boards.current])
    settings = data.settings.additive
    return {
        "job": "panel",
        "records": data.source.height,
        "organizations": int(boards.orgs.max(initial=-1)) + 1,
        "years": np.flatnonzero(np.bincount(boards.years)).tolist(),
        "people": int((current > 0).sum()),
        "people_in_several_years": int((current > 1).sum()),
        "candidate_pairs": count_pairs(boards, slice(0, boards.size)),
        "links": people.links,
        "rejected_links": people.rejected,
        "surname_first": data.seats.surname_first,
        "mergers": data.seats.mergers,
        "columns": data.roles,
        "method": model.method,
        **(
            {"min_score": settings.min_score, "weights": settings.weights}
            if additive
            else {"threshold": model.threshold}
        ),
        "converged": model.fit.converged,
        "iterations": model.fit.iterations,
    }
