"""The stages that `dedupe` and `link` share, in shards: from reading to resolving."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import log2
from typing import Any

import numpy as np
import polars as pl

from samewise.blocking.search import Listed
from samewise.core.model import Model
from samewise.core.pairs import Shape
from samewise.core.progress import Progress
from samewise.engines.local import Scored, score_candidates
from samewise.engines.sharded.candidates import candidates
from samewise.engines.sharded.components import by_component, ends
from samewise.engines.sharded.layout import Layout, RecordShards, places_of
from samewise.engines.sharded.packed import Packed
from samewise.engines.sharded.shards import Tables, fetch
from samewise.jobs import pipeline as local
from samewise.jobs.preparing import APART
from samewise.jobs.rules import check_count
from samewise.jobs.sharded.fitting import fitted
from samewise.jobs.sharded.inputs import Inputs, Reader
from samewise.jobs.sharded.plan import Plan
from samewise.jobs.sharded.preparing import as_prepared, prepare, understand
from samewise.scoring.fellegi_sunter import probability

# Given a run over whole components, and the `origin`, `low` and `high` of its rows.
Resolver = Callable[[local.Run, pl.DataFrame], pl.DataFrame]
_SPLIT = (
    "Too many records were chained together for one task, so the {:,} weakest of their pairs were "
    "left out. A higher --threshold, or another column, would help."
)


@dataclass(frozen=True)
class Resolved:
    inputs: Inputs
    model: Model
    # What the resolver gave in each task.
    found: Tables
    summary: dict[str, Any]


def _scored(records: RecordShards, layout: Layout, model: Model, pairs: Tables) -> Tables:
    """The `weight` of each pair that could matter."""
    layout = layout.only([field.name for field in model.fields if not field.joined])
    least = log2(min(local.FAINT, model.threshold))
    # Where a record's partners are no rivals, only the links themselves count.
    needed = 0 if model.job == "link" or model.unique_within else model.threshold

    def score(own: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
        run = local.ready([], model, as_prepared(layout, table))
        listed = Listed(places_of(own, table))
        scored = score_candidates([listed], run.comparer, run.scorer, least, Progress().watcher)
        left, right = scored.pairs.among(table["number"].to_numpy())
        found = pl.DataFrame({"left": left, "right": right, "weight": scored.weights})
        return found.filter(probability(scored.weights) >= needed)

    return pairs.zip(fetch(pairs.map(ends), records.map(layout.originals)), score)


def _twins(shard: Packed) -> pl.DataFrame:
    """Copies follow the first two of their kind, so an infinite weight keeps those in one task."""
    seconds = shard.unpack(["number", "copy"]).filter("copy")["number"].unique()
    return pl.DataFrame({"left": seconds - 1, "right": seconds}).with_columns(weight=np.inf)


def _resolved(
    records: RecordShards, layout: Layout, model: Model, components: Tables, resolve: Resolver
) -> Tables:
    layout = layout.only([field.name for field in model.fields], [APART])

    def in_task(pairs: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
        pairs = pairs.filter(pl.col("weight").is_finite())
        scored = Scored(places_of(pairs, table), pairs["weight"].to_numpy(writable=True), 0)
        unscored = local.ready([], model, as_prepared(layout, table))
        return resolve(replace(unscored, scored=scored), table)

    tables = records.map(lambda shard: layout.unpack(shard, "origin", "low", "high"))
    return components.zip(fetch(components.map(ends), tables), in_task).persist()


def run(read: Reader, plan: Plan, resolve: Resolver, clock: Progress) -> Resolved:
    with clock.stage("read"):
        inputs = read(plan.options, plan.link)
    shape = Shape(*inputs.heights) if plan.link else Shape(sum(inputs.heights))
    with clock.stage("understand"):
        understood = understand(inputs, plan, shape)
    with clock.stage("clean"):
        records, layout = prepare(inputs, plan.options, understood, shape)
    with clock.stage("fit"):
        model, summary = fitted(records, layout, understood, plan)
    with clock.stage("block"):
        check = partial(check_count, records=layout.shape.records)
        pairs = candidates(records, layout, model.blocking, check)
        summary |= {"records": shape.records, "candidate_pairs": sum(pairs.collect(len))}
    with clock.stage("compare"):
        scored = _scored(records, layout, model, pairs).union([records.map(_twins)]).persist()
        components, lost = by_component(scored, records.count)
    if lost:
        summary["notes"].append(_SPLIT.format(lost))
    with clock.stage("resolve"):
        found = _resolved(records, layout, model, components, resolve)
    return Resolved(inputs, model, found, summary)
