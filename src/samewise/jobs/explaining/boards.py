"""What became of a pair of a panel's rows, and why."""

from math import log2

import numpy as np

from samewise.core.arrays import Floats, Rows
from samewise.core.pairs import Pairs, ordered, places_in
from samewise.jobs.explaining.case import (
    LABELLED_SAME,
    Case,
    Verdict,
    adjustment,
    comparison_names,
    level_of,
    near_miss,
)
from samewise.jobs.panel.judging import em_scorer, weigher
from samewise.jobs.panel.study import Study
from samewise.jobs.trace import Trace
from samewise.report.explanation import DECISIVE, Explanation, Step
from samewise.scoring.fellegi_sunter import probability
from samewise.scoring.logistic import logistic

_NAMING = ("name", "salutation", "first_name", "middle_name", "last_name", "suffix")


def _seats(case: Case, data: Study) -> list[Step]:
    """Where the two rows sit, and their names as they were written."""
    steps = []
    for name, roles in (("organization", ["org_id"]), ("year", ["year"]), ("name", _NAMING)):
        columns = [data.roles[role] for role in roles if role in data.roles]
        left, right = (" ".join(filter(None, case.trace.cells(r, columns))) for r in case.rows)
        steps.append(Step(name, "", None, left, right))
    return steps


def _comparisons(case: Case, data: Study, pair: Pairs, weights: Floats) -> list[Step]:
    comparer, records, steps = data.evidence.comparer, data.seats.records[list(case.rows)], []
    for slot, outcome, weight in zip(comparer.slots, comparer(pair), weights, strict=True):
        name = comparison_names(case.model)[slot.name]
        part = data.boards.parts[slot.comparison.parts[0]]
        left, right = part.take(records).cells().fill_null("")
        if left or right:
            level = level_of(slot, outcome[0])
            vetoes = case.model.method == "em" and bool(weight[0] < -DECISIVE)
            steps.append(Step(name, level, float(weight[0]), left, right, vetoes))
    return steps


def _evidence(case: Case, data: Study, pair: Pairs) -> list[Step]:
    model, comparer = case.model, data.evidence.comparer
    if model.method == "weighted":
        weights = weigher(model).explain(data.evidence.similarities(pair))
        return _comparisons(case, data, pair, weights)
    outcomes, names = comparer(pair), [slot.name for slot in comparer.slots]
    if model.regression and model.method == "logistic":
        learned = logistic(model.regression, names)
        start = Step("before looking", "the intercept", learned.intercept)
        return [start, *_comparisons(case, data, pair, learned.explain(outcomes))]
    fitted, filings = em_scorer(model, names), data.boards.filings
    seats = max(int((filings == filings[end]).sum()) for end in pair)
    weights = fitted.explain(outcomes)
    return [
        Step("before looking", f"one of {seats:,} seats", -log2(seats)),
        *_comparisons(case, data, pair, weights),
        *near_miss(float(fitted.weigh(outcomes)[0] - log2(fitted.prior) - weights.sum())),
    ]


def _label(data: Study, pair: Pairs) -> bool | None:
    if data.labels is None:
        return None
    place = places_in(data.labels.pairs.packed(), pair.packed())[0]
    return None if place < 0 else bool(data.labels.matches[place])


def _conflict(data: Study, ones: Rows, others: Rows) -> str | None:
    """What forbids some of these records to be one person's."""
    boards, labels = data.boards, data.labels
    if np.isin(boards.filings[ones], boards.filings[others]).any():
        return "two seats in one filing"
    suffixes = boards.parts["suffix"].codes[np.append(ones, others)]
    if len(set(suffixes[suffixes >= 0])) > 1:
        return "two different suffixes"
    if labels and np.isin(labels.pairs.take(~labels.matches), [*ones, *others]).all(axis=0).any():
        return "two records that are labelled as different"
    return None


def _rival(case: Case, data: Study) -> Verdict | None:
    """A link of either row into the other's filing."""
    places = case.competing(data.boards.filings[data.seats.records])
    linked = places[case.trace.decided.linked[places]]
    return case.rival(linked, "A person has one seat in each filing")


def _barred(data: Study, pair: Pairs) -> Verdict | None:
    if data.boards.orgs[pair.left] != data.boards.orgs[pair.right]:
        return Verdict("never compared", "People are linked only within one organization.")
    if pair.left == pair.right:
        why = "They are two seats in one filing. With --fold-repeats, they would have one id."
        return Verdict("constraint", why)
    if _label(data, pair) is False:
        return Verdict("label", "They are labelled as different.")
    conflict = _conflict(data, *pair)
    return Verdict("constraint", f"One person cannot have {conflict}.") if conflict else None


def _why_not(case: Case, data: Study, alone: float, strength: float) -> Verdict:
    if max(alone, strength) < case.cut:
        return case.against_cut(strength)
    if case.place is None:
        return Verdict("never compared", "Their names are too unlike to have been put forward.")
    if rival := _rival(case, data):
        return rival
    if strength < case.cut:
        return case.against_cut(strength)
    if case.rows != case.scored_as:
        return Verdict("constraint", "One repeats a name in its filing, and so stays alone.")
    people = (data.seats.records[case.members(row)] for row in case.scored_as)
    if conflict := _conflict(data, *people):
        return Verdict("constraint", f"With their other links, one person would have {conflict}.")
    return Verdict("better rival", "A stronger pair claimed the seat of one of them first.")


def _why_linked(case: Case, data: Study, pair: Pairs, strength: float) -> Verdict:
    if _label(data, pair):
        return LABELLED_SAME
    if pair.left == pair.right:
        return Verdict("identical", "They are one name in one organization and year.")
    if case.place is not None and strength >= case.cut:
        return case.against_cut(strength)
    return case.through_others()


def explanation(trace: Trace, data: Study, rows: tuple[int, int]) -> Explanation:
    records = data.seats.records[list(rows)]
    if records.min() < 0:
        case = Case(trace, rows, rows)
        why = "One is a placeholder, or lacks a name, an EIN or a year."
        return case.explanation(False, Verdict("never compared", why), _seats(case, data), None)
    pair, additive = ordered(*records[:, None]), trace.model.method == "weighted"
    case = Case(trace, rows, tuple(data.boards.rows[records].tolist()))
    steps = _seats(case, data) + _evidence(case, data, pair)
    total = sum(step.weight or 0.0 for step in steps)
    alone = strength = total if additive else float(probability(np.array(total)))
    if case.place is not None:
        strength = float(case.trace.decided.strengths[case.place])
        if not additive:
            steps += adjustment("the board", "its turnover, and rivals", total, strength)
    if case.together:
        verdict = _why_linked(case, data, pair, strength)
    else:
        verdict = _barred(data, pair) or _why_not(case, data, alone, strength)
    return case.explanation(case.together, verdict, steps, strength)
