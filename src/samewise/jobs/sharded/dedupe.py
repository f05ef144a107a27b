"""`dedupe` in shards."""

from functools import partial

import numpy as np
import polars as pl

from samewise.core.progress import Progress
from samewise.engines.sharded.shards import row_of, shuffle_by
from samewise.jobs.dedupe import with_entity_columns
from samewise.jobs.entity_ids import digits, entity_ids
from samewise.jobs.grouping import group
from samewise.jobs.inputs import identities_in
from samewise.jobs.job import Job
from samewise.jobs.keywords import DedupeKeywords
from samewise.jobs.pipeline import Run
from samewise.jobs.sharded import pipeline
from samewise.jobs.sharded.inputs import Reader
from samewise.jobs.sharded.outcome import Outcome, Recipe
from samewise.jobs.sharded.plan import Plan, plan_for
from samewise.jobs.sharded.shares import Share
from samewise.tables import in_memory


def recipe(job: Job[DedupeKeywords]) -> Recipe:
    resolve = partial(_entities, job.given["resolver"], job.given["min_points"])
    return partial(_deduplicate, plan_for(job, "dedupe"), resolve)


def _deduplicate(plan: Plan, resolve: pipeline.Resolver, read: Reader, clock: Progress) -> Outcome:
    resolved = pipeline.run(read, plan, resolve, clock)
    shards, found = resolved.inputs.shards, resolved.found
    with clock.stage("resolve"):
        merged = sum(found.collect(lambda table: table.height - table["id"].n_unique()))
        table = shards.zip(shuffle_by(found, "origin", shards.count), _table)
    rows = resolved.summary["records"]
    return Outcome(table, rows, resolved.model, resolved.summary | {"entities": rows - merged})


def _entities(resolver: str, min_points: int, run: Run, rows: pl.DataFrame) -> pl.DataFrame:
    grouping = group(run, resolver, min_points)
    return rows.select(
        "origin",
        id=entity_ids(grouping.entities, rows["low", "high"].to_numpy()),
        size=pl.Series(np.bincount(grouping.entities)[grouping.entities]),
        confidence=pl.Series(grouping.confidence),
    )


def _table(shares: list[Share], found: pl.DataFrame) -> pl.DataFrame:
    """A row that was in no pair is an entity by itself."""
    rows = row_of(found["origin"].to_numpy())
    ids = digits(identities_in(shares)).scatter(rows, found["id"])
    sizes, confidence = np.ones(len(ids), np.int64), np.full(len(ids), np.nan)
    sizes[rows], confidence[rows] = found["size"], found["confidence"]
    return in_memory(with_entity_columns(shares, ids, sizes, confidence))
