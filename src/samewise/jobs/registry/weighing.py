"""Scoring rows against the stored records that share a block with them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from samewise.blocking.search import Listed
from samewise.comparing.comparer import build_comparer
from samewise.core.arrays import Floats, Rows
from samewise.core.pairs import Pairs, Shape, ascending, places_among
from samewise.core.progress import Progress
from samewise.engines.local import score_candidates
from samewise.fields.cleaned import Cleaned
from samewise.fields.records import Records
from samewise.jobs import pipeline
from samewise.jobs.registry.background import Background
from samewise.jobs.registry.cells import unpacked_parts
from samewise.jobs.registry.counts import census
from samewise.jobs.registry.schema import CLEANED
from samewise.jobs.registry.sql import Sql
from samewise.jobs.registry.state import State
from samewise.scoring.fellegi_sunter import probability, scorer


class Weighed(NamedTuple):
    """Pairs of a row and a stored record's number that could be matches."""

    rows: Rows
    numbers: Rows
    chances: Floats


def expecting(state: State, more: float) -> State:
    """The state, with a prior that counts the matches found since the fit, and `more`."""
    model = state.fitted
    growth = max(state.records, 1) / max(model.fit.records[0], 1)
    at_fit = model.fit.matches * state.fitted_records / max(model.fit.records[0], 1)
    # The scorer takes matches to grow in step with the records, and multiplies by the growth.
    matches = max(model.fit.matches, (at_fit + state.new_matches + more) / growth)
    return replace(state, model=replace(model, fit=replace(model.fit, matches=matches)))


def weigh(
    sql: Sql,
    state: State,
    background: Background,
    fields: Sequence[Cleaned],
    rows: int,
    candidates: Pairs,
    *,
    roughly: bool = False,
) -> Weighed:
    """`roughly` looks up the frequencies of the rows' own values only, and so may overrate."""
    stored = sql.select(CLEANED, "number", "parts", number=ascending(candidates.right))
    if stored.is_empty() or not fields:
        return Weighed(candidates.left[:0], candidates.right[:0], np.empty(0))
    model, numbers = state.fitted, stored["number"].to_numpy()

    packed = pl.concat([stored["parts"], background.parts])
    both = [background.informed(field) for field in unpacked_parts(packed, model.fields, fields)]
    everyone = np.arange(rows + len(packed))
    records = Records(Shape(len(everyone)), tuple(both), {}, everyone >= 0, everyone, everyone)
    records = records.among(census(sql, state, both, rows + (0 if roughly else len(numbers))))
    comparer = build_comparer(records).only({one.name for one in model.fit.weights})
    names = [slot.name for slot in comparer.slots]
    judge = scorer(model.fit, names, records.population, model.cardinality)

    pairs = Listed(Pairs(candidates.left, rows + places_among(numbers, candidates.right)))
    scored = score_candidates([pairs], comparer, judge, np.log2(pipeline.FAINT), Progress().watcher)
    found = numbers[scored.pairs.right - rows]
    return Weighed(scored.pairs.left, found, probability(scored.weights))
