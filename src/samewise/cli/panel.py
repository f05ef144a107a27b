"""The commands for panels of boards."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import samewise
from samewise.cli import display, panel_display
from samewise.cli import options as o

Panel = Annotated[Path, Argument(help="A table with the columns ein, taxyr and name.")]


def panel(
    file: Panel,
    output: o.Output = None,
    summary: o.Summary = None,
    save_model: o.SaveModel = None,
    model: o.Model = None,
    labels: o.Labels = None,
    nicknames: o.Nicknames = None,
    id: o.Id = None,
    column: o.Column = None,
    ignore: o.Ignore = None,
    method: o.PanelMethod = None,
    min_score: o.MinScore = None,
    weight: o.Weight = None,
    threshold: o.Threshold = None,
    fold_repeats: o.FoldRepeats = False,
    follow_mergers: o.FollowMergers = False,
    quiet: o.Quiet = False,
) -> None:
    """Give each person in a panel of Form 990 boards one id across the years."""
    with display.watching(quiet) as watcher:
        result = samewise.link_panel(
            file,
            id=id,
            columns=o.equations(column, "column", "ROLE=COLUMN"),
            ignore=ignore,
            method=method,
            min_score=min_score,
            weights=o.equations(weight, "weight", "NAME=NUMBER"),
            threshold=threshold,
            nicknames=nicknames,
            labels=labels,
            fold_repeats=fold_repeats,
            follow_mergers=follow_mergers,
            model=model,
            save_model=save_model,
            summary=summary,
            output=output,
            progress=watcher,
        )
    display.show_result(result, output, quiet=True)
    if not quiet:
        panel_display.show_panel(result.summary, output)


def tune(
    file: Panel,
    output: o.TuningOutput = None,
    labels: o.Labels = None,
    truth: o.Truth = None,
    nicknames: o.Nicknames = None,
    id: o.Id = None,
    column: o.Column = None,
    ignore: o.Ignore = None,
    method: o.PanelMethod = None,
    weight: o.Weight = None,
    follow_mergers: o.FollowMergers = False,
) -> None:
    """Show a panel's precision and recall by cut-off, on organizations held out from fitting."""
    with display.watching(quiet=False):
        tuning = samewise.tune(
            file,
            labels=labels,
            truth=truth,
            id=id,
            columns=o.equations(column, "column", "ROLE=COLUMN"),
            ignore=ignore,
            method=method,
            weights=o.equations(weight, "weight", "NAME=NUMBER"),
            nicknames=nicknames,
            follow_mergers=follow_mergers,
            output=output,
        )
    panel_display.show_tuning(tuning)
