"""Find the rows of a table that describe the same entity."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Unpack

import numpy as np
import polars as pl

from samewise.core.arrays import Floats, Rows
from samewise.core.errors import SamewiseError
from samewise.core.keywords import documented
from samewise.core.model import Model
from samewise.core.pairs import ordered
from samewise.fields.encoded import without_encodings
from samewise.jobs import pipeline
from samewise.jobs.entity_ids import entity_ids
from samewise.jobs.evaluation.checks import checks_for
from samewise.jobs.grouping import Grouping, group
from samewise.jobs.inputs import Input, Opened, columns_with, identify, identities_in, with_added
from samewise.jobs.job import Job, begin, stage_options
from samewise.jobs.keywords import DedupeKeywords
from samewise.jobs.network import with_feedback
from samewise.jobs.options import Options, several
from samewise.jobs.preparing import ADDED_BY_DEDUPE, SOURCE
from samewise.jobs.previous import continued, read_previous
from samewise.jobs.result import Result, continuing, summarise
from samewise.jobs.row_ids import sources_of
from samewise.jobs.running import run_job
from samewise.jobs.trace import Decided, Trace
from samewise.tables import Table, TableLike, check_refill, stacked


@documented
def dedupe(
    table: TableLike | Sequence[TableLike], *more: TableLike, **keywords: Unpack[DedupeKeywords]
) -> Result:
    """Give each row an `entity_id` that it shares with the rows about the same entity.

    `table` is a path, or a Polars, pandas or Arrow table; several are stacked as sources.
    No option is needed. One that reads a FILE also takes a table.
    """
    job = begin(dedupe, [*several(table), *more], keywords)
    if "min_points" in job.asked and job.given["resolver"] != "dbscan":
        raise SamewiseError("--min-points belongs to --resolver dbscan. Add that, or leave it out.")
    options = stage_options(job)
    return job.run(partial(_deduplicate, job, options, pipeline.saved_model(options, "dedupe")))


def _deduplicate(
    job: Job[DedupeKeywords], options: Options, saved: Model | None, tables: Sequence[Opened]
) -> Result:
    given, clock = job.given, job.clock
    resolver, min_points = given["resolver"], given["min_points"]
    with clock.stage("read"):
        inputs = identify(tables, options)
    job.outputs.merging.check(inputs)
    added = (*ADDED_BY_DEDUPE, SOURCE) if len(inputs) > 1 else ADDED_BY_DEDUPE
    check_refill(job.outputs.table, partial(columns_with, inputs, added))
    checks = checks_for(inputs, given["by"], given["truth"])
    earlier = read_previous(given["previous"], ADDED_BY_DEDUPE[0], inputs)

    def regroup(again: pipeline.Run) -> Rows:
        return group(again, resolver, min_points).entities

    def run_at(threshold: float) -> pipeline.Run:
        return run_job(inputs, replace(options, threshold=threshold), saved, clock)

    if given["threshold_from"] is not None:
        from samewise.jobs.review.threshold import by_entities

        chosen = by_entities(job.outputs.review, inputs, run_at, regroup)
        options = replace(options, threshold=chosen)

    def once(inputs: Sequence[Input]) -> tuple[tuple[pipeline.Run, Grouping], Rows]:
        run = run_job(inputs, options, saved, clock)
        with clock.stage("resolve"):
            grouping = group(run, resolver, min_points)
        return (run, grouping), grouping.entities

    run, grouping = with_feedback(inputs, several(given["edges"]), once)
    entities = grouping.entities

    def decided() -> Decided:
        ends = ordered(*run.scored.pairs.among(run.records.rows))
        return Decided(ends, grouping.chances, entities[ends.left] == entities[ends.right])

    trace = Trace(inputs, entities, run, decided, run.model, regroup, resolver=resolver)
    # Before the ids are made, which take much memory.
    checked = checks.figures(trace, clock)
    with clock.stage("resolve"):
        sizes = np.bincount(entities)
        linked = (sizes > 1)[entities][run.records.rows]
        figures = summarise(run, clock, linked, entities=int(np.count_nonzero(sizes)))
        ids = entity_ids(entities, identities_in(inputs))
        compared = [name for field in run.model.fields for name in field.columns]
        kept = continued(earlier, inputs, ids, compared) if earlier else None
        ids = kept.rename(ids) if kept else ids
        table = with_entity_columns(inputs, ids, sizes[entities], grouping.confidence)
    return continuing(Result(table, run.model, figures | checked, trace), kept)


def with_entity_columns(
    inputs: Sequence[Input], ids: pl.Series, sizes: Rows, confidence: Floats
) -> Table:
    table = stacked([without_encodings(one.stored) for one in inputs])
    columns = (ids, pl.Series(sizes), pl.Series(confidence, nan_to_null=True))
    added = dict(zip(ADDED_BY_DEDUPE, columns, strict=True))
    if len(inputs) > 1:
        added[SOURCE] = sources_of(inputs)
    return with_added(table, added)
