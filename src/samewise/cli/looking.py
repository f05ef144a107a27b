"""The commands that look at a table, a pair or a result."""

import sys
from typing import Annotated, Any

from typer import Argument

import samewise
from samewise.cli import display, evaluation_display, job_display
from samewise.cli.options import JOB, Table, option, reworded, taking
from samewise.core.keywords import options_in
from samewise.jobs import forms
from samewise.jobs.keywords import OPTIONS, ColumnKeywords

_ROWS = forms.number("a whole number from 1 to 20,000,000", lambda rows: 0 < rows <= 2e7, int)
_DECIDING = ("Columns", "Matching", "Learning")


@taking(
    option("rows", "Output", "COUNT", "How many rows to make; 5,000 by default.", _ROWS),
    reworded("output", "Keep the linked table."),
    reworded("report", "Where the report goes; samewise-demo.html by default."),
)
def demo(
    *, rows: int = 5000, output: str | None = None, report: str = "samewise-demo.html"
) -> None:
    """Make a messy list of people, deduplicate it, check it against the truth, and report."""
    _ROWS.check("--rows", rows)
    import polars as pl

    from samewise.jobs.reporting import demo

    with display.watching() as watcher:
        result, accuracy = demo.demo(rows, output, report, watcher)
    table = result.table
    some = table.filter(entity_size=3)["entity_id"].unique(maintain_order=True).head(3)
    sample = table.filter(pl.col("entity_id").is_in(some.implode())).sort("entity_id")
    print("A few of the people who were found in several rows:\n")
    names = "first_name", "last_name", "birth_date", "address", "phone"
    display.show_table(sample.select(pl.col("entity_id").str.head(6), *names))
    print(flush=True)
    job_display.show_summary(result.summary, output)
    scores = f"precision {accuracy.precision:.3f}, recall {accuracy.recall:.3f}"
    display.line("Truth", [f"{scores}, F1 {accuracy.f1:.3f}"])


@taking(*options_in(ColumnKeywords))
def profile(file: Table, **keywords: Any) -> None:
    """Show what each column holds, and the pairs that each blocking rule would make."""
    import polars as pl

    with display.watching():
        found = samewise.profile(file, **keywords)
    print(f"{found.rows:,} rows. Two rows agree by chance once in 2^power times.\n")
    percent = (pl.col("missing") * 100).round(1).alias("missing %")
    columns = found.columns.select("column", "kind", percent, "distinct", "power", "left_out")
    display.show_table(columns)
    print()
    display.show_table(found.blocking.rename({"rule": "blocking rule"}))


@taking(
    JOB,
    *(one for one in OPTIONS.values() if one.about.topic in _DECIDING),
    *("model", "threshold_from", "false_link_cost", "missed_link_cost"),
    reworded("method", "The job's scorer."),
)
def explain(
    files: Annotated[list[str], Argument(help="The job's tables.")],
    left: Annotated[str, Argument(help="One record's id; in a link, the left one's.")],
    right: Annotated[str, Argument(help="The other's.")],
    *,
    job: str | None = None,
    **keywords: Any,
) -> None:
    """Show the evidence on two records, and why they are or are not linked.

    The job is run to find out, so give it the options that you gave it before.
    """
    from rich.console import Console

    from samewise.jobs.any_job import run_any
    from samewise.report.terminal import show

    with display.watching() as watcher:
        result = run_any(job, files, **keywords, progress=watcher)
        explanation = result.explain(left, right)
    display.line("Job", [f"{result.model.job}, by the method {result.model.method}"])
    if sys.stdout.isatty():
        show(explanation, Console())
    else:
        sys.stdout.buffer.write(f"{explanation}\n".encode())


@taking(
    option("errors", "Output", "FILE", "Write the false and the missed links, worst first."),
    *("summary", "id", "truth", "by"),
)
def evaluate(
    result: Annotated[str, Argument(help="The output of dedupe, link or panel.")],
    *,
    truth: str,
    **keywords: Any,
) -> None:
    """Measure a result against the truth, or estimate its errors from a reviewed sample."""
    with display.watching():
        found = samewise.evaluate(result, truth, **keywords)
    worst = found.errors.group_by("error", maintain_order=True).head(10).to_dicts()
    evaluation_display.show_evaluation(found.summary, worst, remark=False)
