"""The last run of the job, and its entities under the answers that have come since."""

from dataclasses import dataclass, replace

import numpy as np

from samewise.analysis.curves import Curve
from samewise.core.arrays import Floats, Rows
from samewise.core.pairs import Pairs, concat, ordered
from samewise.jobs.estimates import expected_curve
from samewise.jobs.guided.label_file import Lines
from samewise.jobs.guided.sitting import Subject
from samewise.jobs.result import Result
from samewise.jobs.review.pairs import Rated, between_thresholds, rated
from samewise.resolving.answers import answered
from samewise.resolving.binding import Binding
from samewise.resolving.clusters import connected_components, weakest_links

_LEAST_SURE = 1000


@dataclass(frozen=True)
class LastRun:
    result: Result
    # The answers that it was run with.
    lines: Lines
    curve: Curve
    queue: Rated
    # The links, strongest first.
    links: Pairs
    # For each row, the weakest link that holds it; and the rows with the weakest of all.
    confidence: Floats
    least_sure: Rows

    @property
    def entities(self) -> Rows:
        return self.result._trace.entities


def last_run(result: Result, lines: Lines, review_threshold: float) -> LastRun:
    found, curve = rated(result._trace), expected_curve(result._trace)
    assert curve is not None
    links = found.take(found.linked & (found.chances >= result.model.threshold)).likeliest_first()
    confidence = weakest_links(result._trace.entities, links.pairs, links.chances)
    least_sure = np.argsort(confidence, kind="stable")[:_LEAST_SURE]
    least_sure = least_sure[~np.isnan(confidence[least_sure])]
    queue = between_thresholds(result._trace, review_threshold)
    return LastRun(result, lines, curve, queue, links.pairs, confidence, least_sure)


def _relinked(last: LastRun, binding: Binding, links: Pairs, rows: int) -> Rows:
    lost = binding.refuses(links) | binding.displaced(links, last.result.model.cardinality)
    links = links.take(~lost)
    kept = concat([binding.answers.yes, links.take(~binding.chained(links))])
    return connected_components(rows, kept)


def _entities(last: LastRun, subject: Subject, lines: Lines) -> Rows:
    """Each row's entity. Only those that answers touch are worked out again, so this is quick."""
    before, labels, job = last.entities, lines.labels, last.result.model.job
    if not labels.pairs.size or lines.says_the_same(last.lines):
        return before
    touched = np.zeros(before.max() + 1, bool)
    touched[before[np.concatenate(labels.pairs)]] = True
    inside = touched[before]
    rows = np.flatnonzero(inside)

    def local(pairs: Pairs) -> Pairs:
        return Pairs(*(np.searchsorted(rows, ends) for ends in pairs))

    links = last.links.take(inside[last.links.left])
    links = local(links.take(inside[links.right]))
    answers = answered(len(rows), local(labels.pairs), labels.matches)
    entities = before.copy()
    if job == "link":
        entities[rows] = len(touched) + _relinked(last, Binding(answers), links, len(rows))
        return entities
    if job == "panel":
        # Two entities are merged by two yeses, but a panel's people by one: so count each twice.
        answers = replace(answers, yes=concat([answers.yes] * 2))
    firsts, apart = subject.firsts(rows), subject.pool.apart
    apart = None if apart is None else np.where(firsts == rows, apart[subject.records[rows]], -1)
    found = np.unique(before[rows], return_inverse=True)[1]
    entities[rows] = len(touched) + Binding(answers).entities(found, links, apart)
    if job == "panel":
        repeats = (firsts >= 0) & (before[firsts] == before[rows])
        entities[rows[repeats]] = entities[firsts[repeats]]
    return entities


def _open(last: LastRun, lines: Lines, entities: Rows) -> Rated:
    """The pairs between the thresholds that are still apart, and that no answer settles."""
    pairs, labels = last.queue.pairs, lines.labels
    between = ordered(*pairs.among(entities))
    refused = ordered(*labels.pairs.take(~labels.matches).among(entities))
    settled = (between.left == between.right) | np.isin(between.packed(), refused.packed())
    settled |= np.isin(pairs.packed(), lines.rows.packed())
    if (model := last.result.model).job == "link":
        binding = Binding(answered(len(entities), labels.pairs, labels.matches))
        settled |= binding.displaced(pairs, model.cardinality)
    return last.queue.take(~settled)


@dataclass(frozen=True)
class State:
    """The entities and the queue, after the last run and all the answers so far."""

    last: LastRun
    lines: Lines
    entities: Rows
    sizes: Rows
    queue: Rated


def state_of(last: LastRun, subject: Subject, lines: Lines) -> State:
    entities = _entities(last, subject, lines)
    return State(last, lines, entities, np.bincount(entities), _open(last, lines, entities))
