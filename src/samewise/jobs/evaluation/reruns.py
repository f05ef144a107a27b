"""Figures that need the job's own run: the result at other thresholds, and blocking recall."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from samewise.analysis.curves import THRESHOLDS
from samewise.analysis.groupings import pairs_inside
from samewise.core.arrays import Bools, Rows
from samewise.core.pairs import Pairs, concat, once_each, ordered, places_in
from samewise.core.threads import batches, in_parallel
from samewise.jobs.evaluation.linkage import Linkage
from samewise.jobs.evaluation.truth import Truth
from samewise.jobs.pairing import pair_up
from samewise.jobs.panel.study import SPAN, Study
from samewise.jobs.panel.sweeping import cut_offs, people_at
from samewise.jobs.pipeline import Run, passes_of
from samewise.jobs.trace import Trace
from samewise.resolving.binding import CERTAIN

# Blocking is judged on all the matches, or on so many of them.
_MOST_MATCHES = 2_000_000


def _panel_entities(trace: Trace, data: Study, cuts: list[float]) -> Iterator[Rows]:
    boards, records = data.boards, data.seats.records
    found = in_parallel(
        lambda span: people_at(data, trace.model, span, cuts, data.labels), boards.spans(SPAN)
    )
    # A row that stands for no record, or repeats one and was not folded, stays alone.
    follows = np.append(trace.entities[boards.rows], -1)[records] == trace.entities
    for people in zip(*found, strict=True):
        leads = np.append(boards.rows[np.concatenate(people)], -1)[records]
        yield np.where(follows, leads, np.arange(len(records)))


def at_other_cut_offs(linkage: Linkage, trace: Trace) -> Iterator[tuple[float, Linkage]]:
    """The result that the same model gives at each of a range of cut-offs."""
    run, model = trace.run, trace.model
    if isinstance(run, Study):
        cuts = cut_offs(model)
        for cut, entities in zip(cuts, _panel_entities(trace, run, cuts), strict=True):
            yield cut, replace(linkage, entities=entities)
        return
    for cut in sorted({model.threshold, *THRESHOLDS}):
        again = replace(run, model=replace(model, threshold=cut))
        if trace.regroup:
            yield cut, replace(linkage, entities=trace.regroup(again))
        else:
            links = run.scored.pairs.take(pair_up(again)[1]).among(run.records.rows)
            yield cut, replace(linkage, links=links.take(once_each(links)))


def _compared(run: Run, rows: Pairs) -> Bools:
    pairs = ordered(*rows.among(run.records.records))
    # A labelled match is among the scored pairs whether or not it was compared.
    scored = run.scored.pairs.take(run.scored.weights != CERTAIN)
    found = (pairs.left == pairs.right) | (places_in(scored.packed(), pairs.packed()) >= 0)
    if found.all():
        return found
    wanted = np.unique(pairs.take(~found).packed())
    passes = passes_of(run.model.blocking, run.records, {})
    work = [(one, batch) for one in passes for batch in batches(one.count)]

    def hits(candidates: Pairs) -> Pairs:
        return candidates.take(places_in(wanted, candidates.packed()) >= 0)

    dropped = concat(in_parallel(lambda job: hits(job[0].pairs(job[1])), work))
    return found | np.isin(pairs.packed(), dropped.packed())


def _candidates(data: Study, rows: Pairs) -> Bools:
    """Whether both rows are names in different filings of one organization."""
    one, other = rows.among(data.seats.records)
    orgs, filings = np.append(data.boards.orgs, -1), np.append(data.boards.filings, -1)
    return np.logical_and((one >= 0) & (orgs[one] == orgs[other]), filings[one] != filings[other])


def blocking_recall(trace: Trace, truth: Truth) -> float | None:
    """The share of the matches that were compared."""
    pairs, run = truth.pairs, trace.run
    if pairs is None:
        known = np.flatnonzero(truth.entities >= 0)
        pairs = pairs_inside(truth.entities[known], known, _MOST_MATCHES)[0].among(known)
    if not pairs.size or trace.model.method == "rules":
        return None
    compared = _candidates(run, pairs) if isinstance(run, Study) else _compared(run, pairs)
    return round(float(compared.mean()), 5)
