"""Running a job on Spark."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pyspark.sql import DataFrame

from samewise.blocking import predicates
from samewise.core.errors import SamewiseError
from samewise.engines.spark.rdds import SparkCluster
from samewise.engines.spark.session import plain_errors, session_for
from samewise.fields import registry
from samewise.jobs.inputs import names_of, paths_among
from samewise.jobs.job import Job
from samewise.jobs.keywords import JobKeywords
from samewise.jobs.options import Options
from samewise.jobs.sharded.inputs import Inputs, named_rows
from samewise.jobs.sharded.outcome import NeedsMemory
from samewise.jobs.sharded.recipes import recipe_for
from samewise.jobs.spark.reading import check_inputs, read_in_pieces
from samewise.jobs.spark.result import SparkResult, check_folder
from samewise.tables import check_distinct


def _registrations() -> Callable[[], None]:
    kinds, rules = registry.added(), predicates.added()

    def register() -> None:
        for kind in kinds:
            registry.register_kind(kind)
        for name, rule in rules.items():
            predicates.add_predicate(name, rule)

    return register


def _read(cluster: SparkCluster, tables: Sequence[Any], options: Options) -> Inputs:
    named = zip(tables, names_of(tables), strict=True)
    return named_rows(cluster, [read_in_pieces(cluster, *one) for one in named], options)


def run(job: Job[JobKeywords]) -> SparkResult:
    try:
        recipe = recipe_for(job)
    except NeedsMemory as what:
        raise SamewiseError(
            f"{what} does not work on Spark. Leave it out, or run the job on one machine."
        ) from None
    tables: Sequence[Any] = job.tables
    given, outputs, clock, output = job.given, job.outputs, job.clock, job.given["output"]
    check_inputs(tables)
    if output is not None:
        check_folder(output, paths_among([one.source for one in outputs.request.read]))
        check_distinct([output, outputs.model, outputs.summary])

    with clock.stage("start"):
        cluster = SparkCluster(session_for(tables, given["master"]), _registrations())
    try:
        with plain_errors():
            result = recipe(partial(_read, cluster, tables), clock)
            with clock.stage("resolve"):
                # Worked out now, so that all that led to it can be let go.
                table = result.shards.keep()
                table.collect(len)
    except BaseException:
        cluster.release()
        raise
    cluster.release(but=table)

    alone = len(tables) == 1 and isinstance(tables[0], DataFrame)
    types = {column.name: column.dataType for column in tables[0].schema} if alone else {}
    figures = {"seconds": clock.seconds, "provenance": outputs.request.provenance(result.model)}
    result = SparkResult(table, result.model, result.summary | figures, cluster.session, types)
    if output is not None:
        with clock.stage("write"):
            result.write(output)
    outputs.write_texts(result.model, result.summary)
    return result
