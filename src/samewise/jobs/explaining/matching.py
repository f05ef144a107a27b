"""What became of a pair in `dedupe` or `link`, and why."""

import numpy as np

from samewise.core.arrays import Floats, Rows
from samewise.core.pairs import Pairs, ordered
from samewise.core.wording import listed
from samewise.jobs.explaining.case import LABELLED_SAME, Case, Verdict, adjustment
from samewise.jobs.explaining.evidence import holding, steps_of
from samewise.jobs.guided.evidence import plain_weights
from samewise.jobs.pipeline import Run
from samewise.jobs.trace import Trace
from samewise.report.explanation import Explanation, Step
from samewise.resolving.answers import NO, YES
from samewise.resolving.competition import single_sides
from samewise.scoring.fellegi_sunter import probability

# Two entities are searched for what keeps them apart through this many rows of each.
_MOST_MEMBERS = 200


def _on_records(run: Run, rows: Pairs) -> Pairs:
    return ordered(*(run.records.records[end] for end in rows))


def _barred(case: Case, run: Run, rows: Pairs) -> Verdict | None:
    """What forbids one of these pairs of rows, if anything does."""
    pairs, binding = _on_records(run, rows), run.binding

    def named(place: np.intp) -> tuple[str, tuple[int, ...]]:
        ends = int(rows.left[place]), int(rows.right[place])
        if rows.size == 1:
            return "They", ()
        return f"A link would bring together {case.id(ends[0])} and {case.id(ends[1])}, which", ends

    if binding and (refused := binding.answers.of(pairs) == NO).any():
        who, others = named(refused.argmax())
        return Verdict("label", f"{who} differ, going by the labels.", others)
    if binding and (refused := binding.refuses(pairs)).any():
        who, others = named(refused.argmax())
        veto = holding(run, run.model.vetoes, pairs.take(refused.argmax(keepdims=True)))[0]
        return Verdict("veto", f"{who} fall under the veto {veto}.", others)
    if run.apart is not None:
        codes = run.apart[pairs.left]
        if (clash := (codes == run.apart[pairs.right]) & (codes >= 0)).any():
            who, others = named(clash.argmax())
            why = f"{who} have the same {run.model.unique_within}, and an entity may have it once."
            return Verdict("constraint", why, others)
    return None


def _never_compared(run: Run) -> Verdict:
    blocking = run.model.blocking
    rules = listed(["+".join(rule) for rule in blocking.rules + blocking.later])
    named = f" ({rules})" if rules and blocking.by_user else ""
    return Verdict(
        "never compared",
        f"No blocking rule{named} put them forward, though by themselves they would be a link. "
        "A --block rule on something that they share would find them.",
    )


def _rival_in_link(case: Case) -> Verdict | None:
    cardinality = case.model.cardinality
    places = [case.places_of(case.rows[side]) for side in single_sides(cardinality)]
    return case.rival(np.concatenate(places), f"Links are {cardinality}") if places else None


def _rival_in_group(case: Case, run: Run) -> Verdict | None:
    """Under `unique_within`, a record has one partner at most in each group."""
    if run.apart is None:
        return None
    because = f"A record has one partner at most for each {run.model.unique_within}"
    return case.rival(case.competing(run.apart[run.records.records]), because)


def _across(ones: Rows, others: Rows) -> Pairs:
    return ordered(*map(np.ravel, np.meshgrid(ones[:_MOST_MEMBERS], others[:_MOST_MEMBERS])))


def _weigh(run: Run, pairs: Pairs) -> Floats:
    return run.weigh(pairs) if run.weigh else plain_weights(run, pairs)


def _outvoted(case: Case, run: Run, across: Pairs) -> Verdict:
    alone = "They would be a link by themselves, but"
    if case.trace.resolver == "dbscan":
        why = f"{alone} under dbscan a record with fewer than --min-points in reach draws none in."
        return Verdict("outvoted", why)
    worst = _weigh(run, _on_records(run, across)).argmin()
    one, other = int(across.left[worst]), int(across.right[worst])
    why = (
        f"{alone} their two entities have too little in common as wholes to be merged. "
        f"Least alike are {case.id(one)} and {case.id(other)}."
    )
    return Verdict("outvoted", why, (one, other))


def _overruled(case: Case, run: Run, chance: float) -> Verdict:
    """Why a pair that was compared, and is strong enough by itself, is no link."""
    link, weakened = case.model.job == "link", chance < case.model.threshold
    rival = _rival_in_link(case) if link else _rival_in_group(case, run)
    if rival and (link or weakened):
        return rival
    if weakened:
        return case.against_cut(chance)
    if link:
        return Verdict("label", "A link would chain together records labelled as different.")
    across = _across(*map(case.members, case.rows))
    return _barred(case, run, across) or rival or _outvoted(case, run, across)


def _ruled_out(steps: list[Step]) -> Verdict | None:
    for step in steps:
        if step.vetoes:
            return Verdict("veto", f"Their {step.name} is {step.outcome}, which rules a link out.")
    return None


def _why_linked(case: Case, pair: Pairs, chance: float) -> Verdict:
    if case.place is not None and chance >= case.cut:
        return case.against_cut(chance)
    if pair.left == pair.right:
        return Verdict("identical", "They are copies of one record, and go where it goes.")
    return case.through_others()


def _by_itself(case: Case, run: Run, pair: Pairs, weight: Floats) -> float:
    """The pair's probability before rivals count against it."""
    learner = run.model.learner
    # In a link, a learner has seen the rivals already, and doubts a pair that was never compared.
    if run.model.job == "link" and learner and not learner.written:
        sides = single_sides(run.model.cardinality)
        taken = any(case.trace.decided.linked[case.places_of(case.rows[s])].any() for s in sides)
        if taken or case.place is None:
            weight = np.maximum(weight, plain_weights(run, pair))
    return float(probability(weight)[0])


def _why_not(case: Case, run: Run, alone: float, chance: float) -> Verdict:
    if max(alone, chance) < case.cut:
        return case.against_cut(chance)
    return _never_compared(run) if case.place is None else _overruled(case, run, chance)


def explanation(trace: Trace, run: Run, asked: tuple[int, int]) -> Explanation:
    scored_as = run.records.rows[run.records.records[list(asked)]]
    case = Case(trace, asked, tuple(scored_as.tolist()))
    model, decided, place = run.model, trace.decided, case.place
    rows = ordered(*np.array(case.rows)[:, None])
    pair = _on_records(run, rows)
    weight = _weigh(run, pair)
    steps, chance = steps_of(case, run, pair, float(weight[0])), float(probability(weight)[0])
    labelled = run.binding is not None and run.binding.answers.of(pair)[0] == YES
    barred = None if labelled else _barred(case, run, rows)
    if place is not None and not labelled and not barred and model.method != "rules":
        chance = float(decided.strengths[place])
        steps += adjustment("rivals", "other candidates compete", float(weight[0]), chance)

    linked = case.together
    if model.job == "link":
        linked = place is not None and bool(decided.linked[place])
    if linked:
        verdict = LABELLED_SAME if labelled else _why_linked(case, pair, chance)
    else:
        alone = _by_itself(case, run, pair, weight)
        verdict = barred or _ruled_out(steps) or _why_not(case, run, alone, chance)
    return case.explanation(linked, verdict, steps, chance)
