"""Running a job on Spark."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pyspark.sql import DataFrame

from samewise.blocking import predicates
from samewise.core.errors import SamewiseError
from samewise.engines.spark.failures import supervised
from samewise.engines.spark.rdds import SparkCluster
from samewise.engines.spark.session import session_for
from samewise.fields import registry
from samewise.jobs.inputs import names_of
from samewise.jobs.job import Job
from samewise.jobs.keywords import JobKeywords
from samewise.jobs.options import Options
from samewise.jobs.sharded.inputs import Inputs, in_shards
from samewise.jobs.sharded.outcome import NeedsMemory, Outcome, Recipe, files_read, write_outputs
from samewise.jobs.sharded.recipes import recipe_for
from samewise.jobs.spark.reading import check_inputs, read_in_pieces
from samewise.jobs.spark.result import SparkResult, check_folder
from samewise.tables import check_distinct


def _registrations() -> Callable[[], None]:
    """What tells a worker of the kinds and predicates that were added on the driver."""
    kinds, rules = registry.added(), predicates.added()

    def register() -> None:
        for kind in kinds:
            registry.register_kind(kind)
        for name, rule in rules.items():
            predicates.add_predicate(name, rule)

    return register


def _read(cluster: SparkCluster, tables: Sequence[Any], options: Options, link: bool) -> Inputs:
    named = zip(tables, names_of(tables), strict=True)
    return in_shards(cluster, [read_in_pieces(cluster, *one) for one in named], options, link)


def _computed(cluster: SparkCluster, recipe: Recipe, job: Job[JobKeywords]) -> Outcome:
    """The table is computed now, so that the workers can let go of all that led to it."""
    table = None
    try:
        outcome = recipe(partial(_read, cluster, job.tables), job.clock)
        with job.clock.stage("resolve"):
            shards = outcome.shards.persist()
            shards.collect(len)
        table = shards
        return replace(outcome, shards=table)
    finally:
        cluster.release(but=table)


def run(job: Job[JobKeywords]) -> SparkResult:
    try:
        recipe = recipe_for(job)
    except NeedsMemory as what:
        raise SamewiseError(
            f"{what} does not work on Spark. Leave it out, or run the job on one machine."
        ) from None
    tables: Sequence[Any] = job.tables
    check_inputs(tables)
    if (output := job.given["output"]) is not None:
        check_folder(output, files_read(job))
        check_distinct([output, job.outputs.model, job.outputs.summary])

    with job.clock.stage("start"):
        session = session_for(tables, job.given["master"])
    cluster = SparkCluster(session, _registrations())
    outcome = supervised(session, partial(_computed, cluster, recipe, job))
    alone = len(tables) == 1 and isinstance(tables[0], DataFrame)
    types = {column.name: column.dataType for column in tables[0].schema} if alone else {}
    result = SparkResult(outcome, files_read(job), session, types)
    write_outputs(job, result)
    return result
