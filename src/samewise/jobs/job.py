"""What surrounds the recipes of `dedupe`, `link` and `link_panel`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar, cast

from samewise.core.extras import needing
from samewise.core.keywords import checked, options_of
from samewise.core.progress import Progress
from samewise.core.threads import at_most
from samewise.jobs import memory
from samewise.jobs.engine import on_spark
from samewise.jobs.inputs import Opened, open_tables
from samewise.jobs.keywords import JobKeywords, MatchKeywords
from samewise.jobs.merging.rules import Merging
from samewise.jobs.options import Guidance, Options, names, read_aliases, same_columns
from samewise.jobs.outputs import Outputs
from samewise.jobs.previous import check_crosswalk
from samewise.jobs.provenance import Request, requested
from samewise.jobs.reporting.page import Page
from samewise.jobs.result import Result
from samewise.jobs.review.options import Review
from samewise.tables import TableLike

Given = TypeVar("Given", bound=JobKeywords, covariant=True)
Keywords = TypeVar("Keywords", bound=JobKeywords)


@dataclass(frozen=True)
class Job(Generic[Given]):
    """A call whose options are valid, and whose outputs are known to be writable."""

    function: Callable[..., Result]
    tables: Sequence[TableLike]
    # Every option of the job, and those among them that differ from their defaults.
    given: Given
    asked: Mapping[str, object]
    outputs: Outputs
    clock: Progress
    # The one that was given, or that costs or a reviewed sample call for.
    threshold: float | None
    spark: bool

    def run(self, recipe: Callable[[Sequence[Opened]], Result]) -> Result:
        """Carry out the recipe, or its counterpart in shards, and write the result."""
        if self.spark:
            with needing("spark"):
                from samewise.jobs.spark import door

            return cast(Result, door.run(self))
        given, allowed = self.given, memory.allowance(self.given["memory"])
        with at_most(given["threads"]):
            with self.clock.stage("read"):
                tables = open_tables(self.tables, memory.room_for_a_table(allowed))
            if needs := memory.excess(tables, given, allowed):
                from samewise.jobs.sharded import on_disk

                return cast(Result, on_disk.run(self, tables, needs, allowed))
            result = recipe(tables)
            if given["output"] is None and given["memory"] is None:
                # Loaded now, while the input files are sure to be there.
                result = replace(result, _table=result.table)
            return self.outputs.write(result, self.clock)


def begin(
    function: Callable[..., Result], tables: Sequence[TableLike], keywords: Keywords
) -> Job[Keywords]:
    """From a job's arguments. What is wrong with them is refused before any work is done."""
    given, options = checked(function, keywords), options_of(function)
    asked: dict[str, Any] = {k: value for k, value in given.items() if options[k].differs(value)}
    inputs = {name: value for name, value in asked.items() if options[name].form.is_input}
    settings = {name: value for name, value in asked.items() if name not in (*inputs, "progress")}
    spark = on_spark(tables, given["engine"], given["master"])
    outputs = _outputs(given, asked.get("crosswalk"), requested(tables, inputs, settings))
    threshold = outputs.review.threshold(given["threshold"], saved_model="model" in asked)
    check_crosswalk(asked.get("previous"), outputs.crosswalk)
    if spark:
        # Spark's workers write the table, as a folder.
        outputs = replace(outputs, table=None)
    outputs.check()
    clock = Progress(given["progress"]) if given["progress"] else Progress()
    return Job(function, tables, given, asked, outputs, clock, threshold, spark)


def _outputs(given: JobKeywords, crosswalk: Any, request: Request) -> Outputs:
    review = Review(
        given["review_sheet"],
        given["review_threshold"],
        given["review_sample"],
        given["threshold_from"],
        given["false_link_cost"],
        given["missed_link_cost"],
        given["labels"],
    )
    return Outputs(
        given["output"],
        given["save_model"],
        given["summary"],
        crosswalk=crosswalk,
        review=review,
        page=Page(given["report"], given["hide_values"]),
        merging=Merging(given["merged"], given["merge_rules"] or {}),
        request=request,
    )


def stage_options(job: Job[MatchKeywords]) -> Options:
    """What the stages of `dedupe` and `link` need to know."""
    given = job.given
    conditions = map(names, (given["rule"], given["veto"], given["feature"]))
    guidance = Guidance(given["method"], given["labels"], given["train_on"], *conditions)
    return replace(
        column_options(given), threshold=job.threshold, model=given["model"], guidance=guidance
    )


def column_options(given: Mapping[str, Any]) -> Options:
    """From any job's arguments, those that say which columns count and how."""
    return Options(
        given.get("id"),
        given.get("fields") or {},
        names(given.get("use")),
        names(given.get("ignore")),
        same_columns(given.get("same")),
        names(given.get("block")),
        aliases=read_aliases(given.get("aliases")),
        unique_within=given.get("unique_within"),
    )
