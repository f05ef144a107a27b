"""The commands for panels of boards."""

from typing import Annotated, Any

from typer import Argument

import samewise
from samewise.cli import display, evaluation_display, job_display
from samewise.cli.options import FIGURES, PANEL_METHOD, QUIET, TABLE_OR_CSV, reworded, taking
from samewise.core.keywords import options_in
from samewise.jobs.keywords import PanelKeywords

Panel = Annotated[str, Argument(help="A table with the columns ein, taxyr and name.")]


@taking(*options_in(PanelKeywords).values(), TABLE_OR_CSV, QUIET)
def panel(file: Panel, *, quiet: bool = False, **keywords: Any) -> None:
    """Give each person in a panel of Form 990 boards one id across the years."""
    with display.watching(quiet) as watcher:
        result = samewise.link_panel(file, **keywords, progress=watcher)
    job_display.show_result(result, keywords.get("output"), quiet)


@taking(
    FIGURES,
    PANEL_METHOD,
    reworded("truth", "What to measure against: who each row is, as id,entity."),
    *("id", "columns", "ignore", "labels", "weights", "nicknames", "follow_mergers"),
)
def tune(file: Panel, **keywords: Any) -> None:
    """Show a panel's precision and recall by cut-off, on organizations held out from fitting."""
    with display.watching():
        tuning = samewise.tune(file, **keywords)
    evaluation_display.show_tuning(tuning)
