"""The steps of a pair's waterfall in `dedupe` and `link`."""

from collections.abc import Iterable
from math import log2

from samewise.comparing.comparer import Slot
from samewise.comparing.conditions import any_holds, measures
from samewise.comparing.syntax import parse
from samewise.core.model import Learner
from samewise.core.pairs import Pairs
from samewise.core.protocols import MISSING, RARITIES, Outcomes
from samewise.fields.encoded import ENCODED
from samewise.jobs.explaining.case import Case, comparison_names, level_of, near_miss
from samewise.jobs.guided.columns import read_columns
from samewise.jobs.pipeline import Run
from samewise.report.explanation import DECISIVE, Step
from samewise.training.features import matrix


def _cells(case: Case, row: int, columns: Iterable[str]) -> str:
    cells = case.trace.cells(row, dict.fromkeys(columns))
    return ENCODED if ENCODED in cells else " ".join(filter(None, cells))


def _value(case: Case, run: Run, slot: Slot, row: int) -> str:
    """What the comparison saw of a row: its cells, or the piece that was read out of them."""
    field = next(one for one in run.model.fields if one.name == slot.field.name)
    on_right = case.model.job == "link" and row >= run.inputs[0].height
    roles = [item for one in (field.right if on_right else field.left) for item in one.items()]
    own = [name for role, name in roles if role.replace("_", " ") == slot.comparison.name]
    parts = slot.comparison.parts
    cells = _cells(case, row, own or (name for _, name in roles))
    whole = len(slot.field.kind.comparisons) == 1 or len(parts) > 1 or parts == ("value",)
    if own or whole or cells == ENCODED:
        return cells
    return slot.field.parts[parts[0]].take(run.records.records[[row]]).cells()[0] or ""


def _outcome(run: Run, outcomes: Outcomes, place: int) -> str:
    """The comparison's level, and the other comparison on which its weight is conditioned."""
    slots, layout, levels = run.comparer.slots, run.scorer.layout, outcomes // RARITIES
    level = level_of(slots[place], outcomes[place])
    parents = [parent for parent in layout.parents[place] if levels[parent] != MISSING]
    if not parents or levels[place] == MISSING:
        return level
    parent = max(parents, key=lambda parent: layout.says[parent, levels[parent]])
    return f"{level}, given {comparison_names(run.model)[slots[parent].name]}"


def _label_free(case: Case, run: Run, pair: Pairs) -> list[Step]:
    outcomes, prior = run.comparer(pair), run.scorer.prior
    weights = run.scorer.explain(outcomes)[:, 0]
    odds = f"1 to {1 / prior:,.0f}" if prior < 0.1 else f"{prior:.2g} to 1"
    steps = [Step("before looking", f"odds of {odds}", log2(prior))]
    for place, (slot, weight) in enumerate(zip(run.comparer.slots, weights.tolist(), strict=True)):
        left, right = (_value(case, run, slot, row) for row in case.rows)
        if left or right or weight:
            outcome = _outcome(run, outcomes[:, 0], place)
            name = comparison_names(run.model)[slot.name]
            steps.append(Step(name, outcome, weight, left, right, vetoes=weight < -DECISIVE))
    return steps + near_miss(float(run.scorer.weigh(outcomes)[0] - log2(prior) - weights.sum()))


def _written(case: Case, text: str, outcome: str, weight: float | None) -> Step:
    """A step for a user's expression, with the cells that it reads."""
    columns = parse(text).columns()
    left, right = (_cells(case, row, (name for _, name in columns)) for row in case.rows)
    return Step(text, outcome, weight, left, right)


def holding(run: Run, conditions: Iterable[str], pairs: Pairs) -> list[str]:
    """The conditions that hold for any of the pairs."""
    columns, shape = read_columns(run.records), run.records.shape
    return [text for text in conditions if any_holds([parse(text)], columns, shape)(pairs).any()]


def _features(case: Case, run: Run, learner: Learner, pair: Pairs) -> list[Step]:
    measured = measures([parse(text) for text in learner.features], read_columns(run.records))
    values = matrix(measured(pair), learner.features, 1)[0].tolist()
    factors = learner.coefficients or (None,) * len(values)
    steps = [
        _written(case, text, f"{value:.3g}", None if factor is None else factor * value)
        for text, value, factor in zip(learner.features, values, factors, strict=True)
    ]
    intercept = Step("before looking", "the intercept", learner.intercept)
    return steps if learner.trees else [intercept, *steps]


def steps_of(case: Case, run: Run, pair: Pairs, weight: float) -> list[Step]:
    """Steps that add up to `weight`, which is what the pair of records weighs by itself."""
    model = run.model
    if model.method == "rules":
        held = holding(run, model.rules, pair)
        return [
            _written(case, rule, "holds" if rule in held else "does not hold", None)
            for rule in model.rules
        ]
    if model.learner and model.learner.written:
        steps = _features(case, run, model.learner, pair)
    else:
        steps = _label_free(case, run, pair)
    rest = weight - sum(step.weight or 0.0 for step in steps)
    if run.weigh and abs(rest) > 0.05:
        steps.append(Step(f"{model.method} model", "as learned from the labels", rest))
    return steps
