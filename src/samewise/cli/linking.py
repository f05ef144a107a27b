"""The commands that deduplicate and link."""

from typing import Annotated, Any

from typer import Argument

import samewise
from samewise.cli import display, job_display
from samewise.cli.options import QUIET, TABLE_OR_CSV, taking
from samewise.core.keywords import options_in
from samewise.jobs.keywords import DedupeKeywords, LinkKeywords


@taking(*options_in(DedupeKeywords).values(), TABLE_OR_CSV, QUIET)
def dedupe(
    files: Annotated[list[str], Argument(help="A table, or several to stack as sources.")],
    *,
    quiet: bool = False,
    **keywords: Any,
) -> None:
    """Give the rows that describe the same entity one id."""
    with display.watching(quiet) as watcher:
        result = samewise.dedupe(files, **keywords, progress=watcher)
    job_display.show_result(result, keywords.get("output"), quiet)


@taking(*options_in(LinkKeywords).values(), TABLE_OR_CSV, QUIET)
def link(
    left: Annotated[str, Argument(help="One table.")],
    right: Annotated[str, Argument(help="The other.")],
    *,
    quiet: bool = False,
    **keywords: Any,
) -> None:
    """Pair the rows of two tables that describe the same entity."""
    with display.watching(quiet) as watcher:
        result = samewise.link(left, right, **keywords, progress=watcher)
    job_display.show_result(result, keywords.get("output"), quiet)
