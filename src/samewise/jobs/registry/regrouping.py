"""Grouping a store's records by the stages of `dedupe`: all of them, or those near a change."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from samewise.core.arrays import Bools, Indices, Rows
from samewise.core.errors import unknown_column
from samewise.core.model import Model
from samewise.core.pairs import Pairs, concat, ordered
from samewise.core.progress import Progress
from samewise.engines.local import Scored, gathered
from samewise.fields.column import encode
from samewise.jobs.grouping import group
from samewise.jobs.inputs import free_name
from samewise.jobs.options import Guidance, Options
from samewise.jobs.pipeline import Run
from samewise.jobs.registry.cells import compared_columns, table_of
from samewise.jobs.registry.counts import census
from samewise.jobs.registry.labels import as_input, labels_among
from samewise.jobs.registry.sql import Sql
from samewise.jobs.registry.state import State
from samewise.jobs.running import run_job
from samewise.kernels.ranges import runs

# In an entity, each record is weighed again with at most so many of the others.
_MATES = 20


def _run(
    sql: Sql,
    records: pl.DataFrame,
    table: pl.DataFrame,
    options: Options,
    model: Model | None,
    progress: Progress,
) -> Run:
    given = as_input("the registry", table, records["id"], free_name("(id)", table.columns))
    guidance = Guidance("em", labels_among(sql, records))
    return run_job([given], replace(options, guidance=guidance), model, progress)


def _entities(run: Run, progress: Progress) -> Rows:
    with progress.stage("resolve"):
        return group(run, "average", 0).entities


def regroup_all(
    sql: Sql, state: State, records: pl.DataFrame, table: pl.DataFrame, progress: Progress
) -> tuple[Rows, Model]:
    """Each record's entity under a new fit, or under the user's own model."""
    options, own = state.settings.options(), state.model if state.settings.own_model else None
    for name in compared_columns(state) if own else ():
        if name not in table.columns:
            raise unknown_column(name, table.columns, "The model")
    aside = {state.id_column: "the id", "entity_id": "from an earlier result"}
    aside = {n: why for n, why in aside.items() if n in table.columns and n not in options.use}
    options = replace(options, ignore=(*options.ignore, *map(str, aside)))
    run = _run(sql, records, table, options, own, progress)
    left_out = {n: aside.get(n, why) for n, why in run.model.left_out.items() if n in table.columns}
    return _entities(run, progress), replace(run.model, left_out=left_out)


@dataclass(frozen=True)
class Neighbourhood:
    # Whole entities and new records, and then the background, which takes no part.
    records: pl.DataFrame
    taking_part: int
    # Which records may go to another entity.
    moving: Bools
    # Pairs of them that the index found.
    found: Pairs


def _mates(entities: Indices) -> Pairs:
    """Pairs of records that were in one entity."""
    order = np.argsort(entities, kind="stable")
    places, sorted_entities = np.arange(len(order)), entities[order]
    following = np.searchsorted(sorted_entities, sorted_entities, side="right") - places - 1
    each = runs(places + 1, following.clip(max=_MATES) * (sorted_entities >= 0))
    return ordered(*(order[ends] for ends in each.expand(slice(0, each.size))))


def _confined(run: Run, near: Neighbourhood) -> Run:
    """The run with the pairs that a change calls into question, and no others."""
    records, part = run.records, slice(near.taking_part)
    known = concat([near.found, _mates(encode(near.records["entity"][part]).codes)])
    known = ordered(*(records.records[ends] for ends in known))
    known = known.take(known.left != known.right)
    moving, taking_part = np.zeros((2, records.shape.records), bool)
    moving[records.records[part][near.moving]] = taking_part[records.records[part]] = True

    pairs = run.scored.pairs
    asked = moving[pairs.left] | moving[pairs.right]
    asked &= taking_part[pairs.left] & taking_part[pairs.right]
    blocked = Scored(pairs.take(asked), run.scored.weights[asked], run.scored.candidates)
    added = Scored(known, run.scorer.weigh(run.comparer(known)), 0)
    return replace(run, scored=gathered([blocked, added]))


def _undisturbed(groups: Rows, near: Neighbourhood) -> Rows:
    """An entity that no moving record has joined stays whole, however the counts have drifted."""
    before = encode(near.records["entity"][: near.taking_part]).codes
    joined = np.isin(groups, groups[near.moving])
    return np.where(np.isin(before, before[joined]), groups, groups.max() + 1 + before)


def regroup_near(sql: Sql, state: State, near: Neighbourhood, progress: Progress) -> Rows:
    """The entities of the records that take part, with values as rare as they are in the store."""
    options = Options(
        aliases=state.settings.aliases, census=lambda fields: census(sql, state, fields)
    )
    table = table_of(near.records["cells"], state.columns)
    run = _confined(_run(sql, near.records, table, options, state.fitted, progress), near)
    return _undisturbed(_entities(run, progress)[: near.taking_part], near)
