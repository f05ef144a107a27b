"""The pieces of a panel job, for pipelines of one's own: compare, fit and predict."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from samewise.core.arrays import Floats
from samewise.core.model import Model
from samewise.core.pairs import Pairs, concat, ordered
from samewise.core.progress import Progress
from samewise.core.protocols import RARITIES
from samewise.core.threads import in_parallel
from samewise.jobs.options import Names
from samewise.jobs.panel.candidates import candidates
from samewise.jobs.panel.evidence import COMPARISONS
from samewise.jobs.panel.judging import cut_off, judge
from samewise.jobs.panel.settings import NicknamesLike, settle
from samewise.jobs.panel.study import SPAN, Study, fit, read_answers, study
from samewise.scoring.weighted import Weighted
from samewise.tables import PathLike, TableLike
from samewise.training.sampling import all_pairs


def named(data: Study, pairs: Pairs, columns: Mapping[str, pl.Series]) -> pl.DataFrame:
    """A table about pairs of records, under the ids of their rows and in the rows' order."""
    ends, ids = ordered(*(data.boards.rows[end] for end in pairs)), data.source.ids
    names = {"left_id": ids.gather(ends.left), "right_id": ids.gather(ends.right)}
    return pl.DataFrame(names | dict(columns))[np.argsort(ends.packed())]


def scored(data: Study, model: Model) -> tuple[Pairs, Floats]:
    """The pairs that could matter, with their probability, or else with their score."""
    cut = cut_off(model, model.method)
    found = in_parallel(
        lambda span: judge(data.boards, data.evidence, span, model, model.method, cut),
        data.boards.spans(SPAN),
    )
    return concat(one.pairs for one in found), np.concatenate([one.strengths for one in found])


def compare_panel(
    panel: TableLike,
    *,
    id: str | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Names = None,
    weights: Mapping[str, float | str] | None = None,
    nicknames: NicknamesLike = None,
    follow_mergers: bool = False,
) -> pl.DataFrame:
    """The comparison vector of every candidate pair.

    For each comparison there is its similarity from 0 to 1 (`first`) and its level
    (`first_level`), both null where a value is missing; then `surname_rarity` and `score`.
    """
    settings = settle(weights=weights, nicknames=nicknames)
    data = study(panel, settings, Progress(), id, columns, ignore, follow_mergers)
    whole = slice(0, data.boards.size)
    pairs = all_pairs(candidates(data.boards, whole, lambda some: np.ones(some.size, bool)))
    compared, comparer = data.evidence.similarities(pairs), data.evidence.comparer
    found = {
        name: pl.Series(values, nan_to_null=True).cast(pl.Float64).round(6)
        for name, values in zip(COMPARISONS, compared.values, strict=True)
    }
    for slot, outcomes in zip(comparer.slots, comparer(pairs), strict=True):
        levels = pl.Series([level.name for level in slot.comparison.levels])
        found[f"{slot.comparison.name}_level"] = levels.gather(
            outcomes // RARITIES, null_on_oob=True
        )
    rarity = pl.Series(compared.scales[COMPARISONS.index("last")]).cast(pl.Float64).round(6)
    score = Weighted(np.array([settings.additive.weights[n] for n in COMPARISONS])).weigh(compared)
    return named(data, pairs, found | {"surname_rarity": rarity, "score": pl.Series(score)})


def fit_panel(
    panel: TableLike,
    *,
    method: str = "em",
    labels: TableLike | None = None,
    id: str | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Names = None,
    nicknames: NicknamesLike = None,
) -> Model:
    """Learn a model, without linking, for `predict_panel`, `link_panel` or `match_weights`."""
    data = study(panel, settle(method, nicknames=nicknames), Progress(), id, columns, ignore, False)
    return fit(data, None if labels is None else read_answers(data, labels))


def predict_panel(
    panel: TableLike,
    model: Model | PathLike,
    *,
    id: str | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Names = None,
) -> pl.DataFrame:
    """`left_id`, `right_id` and `probability` of the pairs that have any chance, unresolved."""
    data = study(panel, settle(model=model), Progress(), id, columns, ignore, False)
    fitted = fit(data, None)
    pairs, strengths = scored(data, fitted)
    scores = pl.Series(strengths)
    if fitted.method == "weighted":
        return named(data, pairs, {"probability": scores.clear(len(scores)), "score": scores})
    return named(data, pairs, {"probability": scores})
