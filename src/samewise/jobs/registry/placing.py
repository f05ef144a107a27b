"""Finding each record's entity after a change, at a cost that follows the change."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from samewise.core.arrays import Rows
from samewise.core.pairs import ordered, places_among
from samewise.core.progress import Progress
from samewise.jobs.registry import index
from samewise.jobs.registry.background import background
from samewise.jobs.registry.cells import cleaned_fields, table_of
from samewise.jobs.registry.keys import FEW_RECORDS
from samewise.jobs.registry.regrouping import Neighbourhood, regroup_all, regroup_near
from samewise.jobs.registry.schema import RECORDS
from samewise.jobs.registry.sql import Sql
from samewise.jobs.registry.state import State
from samewise.jobs.registry.weighing import Weighed, expecting, weigh

# A store is fitted anew when it has doubled. From this size on, a fit has little more to learn.
_LARGE, _LARGE_GROWTH = 100_000, 4
# So is one whose model saw few matches, once as many again have come; if the batch is not too
# small a share of the store to be kept waiting for that.
_ENOUGH_MATCHES, _SOME_MATCHES, _WORTH_WAITING = 2000, 20, 0.01
# Pairs grow with the square of an entity's size, so a larger one counts as of this size.
_LARGE_ENTITY = 20


@dataclass(frozen=True)
class Placed:
    state: State
    # Every record whose entity was decided, with the `entity` that it had; and its new group.
    records: pl.DataFrame
    groups: Rows
    refitted: bool = False


def _matches(groups: Rows | pl.Series) -> int:
    sizes = pl.Series("", groups).drop_nulls().unique_counts().to_numpy().clip(max=_LARGE_ENTITY)
    return int((sizes * (sizes - 1) // 2).sum())


def has_outgrown_its_fit(state: State) -> bool:
    growth = _LARGE_GROWTH if state.fitted_records >= _LARGE else 2
    unindexed = not state.index.sharing
    return (
        unindexed
        or state.fitted_records <= FEW_RECORDS
        or state.records >= growth * state.fitted_records
    )


def _has_more_to_learn(state: State, found: int, arriving: int) -> bool:
    seen = state.fitted_matches
    doubled = state.new_matches + found >= max(seen, _SOME_MATCHES)
    worth_it = seen < _ENOUGH_MATCHES and arriving >= _WORTH_WAITING * state.records
    return doubled and worth_it and not state.settings.own_model


def place_all(sql: Sql, state: State, arriving: pl.DataFrame, progress: Progress) -> Placed:
    """Fit anew, group every record, and index them for the new model."""
    with progress.stage("read"):
        records = pl.concat([sql.select(RECORDS), arriving]).sort("number")
        table = table_of(records["cells"], state.columns)
    groups, model = regroup_all(sql, state, records, table, progress)
    state = replace(state, model=model, fitted_records=records.height)
    state = replace(state, fitted_matches=_matches(groups), new_matches=0)
    with progress.stage("index"):
        made = index.rebuild(sql, state, records["number"].to_numpy(), table)
    return Placed(replace(state, index=made), records, groups, refitted=True)


def _neighbourhood(
    sql: Sql, moving: pl.DataFrame, near: Weighed, others: pl.DataFrame
) -> Neighbourhood:
    """The moving records, and the whole of each entity that one of them is near."""
    entities = sql.select(RECORDS, "entity", number=np.unique(near.numbers))["entity"].unique()
    staying = sql.select(RECORDS, entity=entities).join(moving, "number", "anti").sort("number")
    records = pl.concat([moving, staying])
    found = ordered(near.rows, places_among(records["number"].to_numpy(), near.numbers))
    everyone = pl.concat([records, others.join(records, "number", "anti")])
    return Neighbourhood(everyone, records.height, np.arange(records.height) < moving.height, found)


def place_near(
    sql: Sql, state: State, arriving: pl.DataFrame, unsettled: pl.Series, progress: Progress
) -> Placed:
    """Place the arriving records, and anew those of the `unsettled` entities."""
    with progress.stage("index"):
        moving = pl.concat([arriving, sql.select(RECORDS, entity=unsettled).sort("number")])
        if moving.is_empty():
            return Placed(state, moving, np.empty(0, np.int64))
        others, numbers = background(sql, state), arriving["number"].to_numpy()
        fields = cleaned_fields(table_of(moving["cells"], state.columns), state, others.witnesses)
        state, lookup = index.extend(sql, state, fields, moving.height, numbers)
    with progress.stage("search"):
        # At first each arrival is expected to have a match, so that none is overlooked.
        hopeful = expecting(state, len(numbers))
        near = weigh(sql, hopeful, others, fields, moving.height, lookup.candidates(), roughly=True)
        is_new = arriving["entity"].is_null().extend_constant(False, moving.height - len(numbers))
        found = int((is_new.to_numpy()[near.rows] & (near.chances > 0.9)).sum())
        if _has_more_to_learn(state, found, len(numbers)):
            return place_all(sql, state, arriving, progress)
        around = _neighbourhood(sql, moving, near, others.records)
    groups = regroup_near(sql, expecting(state, found), around, progress)
    records = around.records.head(around.taking_part)
    gained = _matches(groups) - _matches(records["entity"])
    return Placed(replace(state, new_matches=state.new_matches + gained), records, groups)
