"""The commands that make labels and learn from them."""

from typing import Annotated, Any

from typer import Argument

import samewise
from samewise.cli import display, job_display
from samewise.cli.options import ANSWERS, RightTable, reworded, taking
from samewise.core.keywords import options_in
from samewise.core.wording import counted
from samewise.jobs.keywords import ColumnKeywords

_Left = Annotated[str, Argument(help="A table to deduplicate, or the left one of a link.")]
_MATCHING = (*options_in(ColumnKeywords), "same", "aliases", "cardinality", "unique_within")


@taking(ANSWERS, *_MATCHING)
def label(left: _Left, right: RightTable = None, *, labels: str, **keywords: Any) -> None:
    """Answer questions about the pairs that teach the most."""
    from samewise.cli.prompt import interview

    with display.watching() as watcher:
        learner = samewise.ActiveLearner(left, right, labels=labels, **keywords, progress=watcher)
    try:
        interview(learner)
    finally:
        job, answers = "link" if right else "dedupe", sum(learner.counts)
        display.remark(f"\n{counted(answers, 'answer is', 'answers are')} in {labels}.")
        if answers:
            display.remark(f"Use them with: samewise {job} ... --labels {labels}")


@taking(
    reworded("output", "Also write the job's table."),
    *("summary", "report", "hide_values", "save_model"),
    *("labels", "train_on", "feature", "veto", "threshold", *_MATCHING),
)
def train(left: _Left, right: RightTable = None, **keywords: Any) -> None:
    """Compare classifiers on your labels, tune the best, and show what it relies on."""
    from samewise.jobs.options import for_tables

    # Refuses an option of the other job, in words that suit this command.
    for_tables(
        right is not None, keywords.get("cardinality", "auto"), keywords.get("unique_within")
    )
    with display.watching() as watcher:
        result = samewise.train(left, right, **keywords, progress=watcher)
    _show_training(result.summary)
    job_display.show_summary(result.summary, keywords.get("output"))


def _show_training(summary: dict[str, Any]) -> None:
    import polars as pl

    tried = pl.DataFrame(summary["cross_validation"])
    chosen = pl.when(pl.col("recipe") == summary["scorer"]).then(pl.lit("*")).alias("chosen")
    display.show_table(tried.with_columns(chosen))
    if shares := [row for row in summary.get("importance", {}).items() if row[1] >= 0.001]:
        print()
        display.show_table(pl.DataFrame(shares, ["feature", "importance"], orient="row"))
    print(flush=True)
