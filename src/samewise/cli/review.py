"""The command that opens the review page."""

import gc
import shlex
from contextlib import suppress
from threading import Thread
from typing import Annotated, Any

from typer import Argument

from samewise.cli import display
from samewise.cli.options import ANSWERS, JOB, RightTable, flag, option, reworded, taking
from samewise.core.extras import needing
from samewise.core.keywords import options_in
from samewise.core.wording import printable
from samewise.jobs import forms
from samewise.jobs.keywords import ColumnKeywords

_Left = Annotated[str, Argument(help="A table to deduplicate, a panel, or a link's left table.")]
_PORT = forms.number("a whole number from 0 to 65535", lambda port: 0 <= port < 2**16, int)


@taking(
    ANSWERS,
    JOB,
    reworded("method", "The job's scorer. For a panel, em by default."),
    *options_in(ColumnKeywords),
    *("same", "aliases", "veto", "threshold", "review_threshold", "cardinality", "unique_within"),
    *("columns", "nicknames", "fold_repeats", "follow_mergers"),
    option("port", "Review", "NUMBER", "The page's port; by default any free one.", _PORT),
    flag("browser", "Review", "Open the page in the browser, as by default.", default=True),
)
def review(
    left: _Left,
    right: RightTable = None,
    *,
    labels: str,
    job: str | None = None,
    port: int = 0,
    browser: bool = True,
    **keywords: Any,
) -> None:
    """Label pairs, split and merge entities, and choose the threshold, on a local web page."""
    _PORT.check("--port", port)
    import webbrowser

    from samewise.jobs.review.opening import open_desk

    with needing("review"):
        from samewise.web.server import open_door, serve

    files, door = [left, right] if right else [left], open_door(port)
    with display.watching() as watcher:
        desk = open_desk(files, labels, job=job, progress=watcher, **keywords)
    job = desk.runner.job
    about = {
        "files": list(map(printable, desk.names)),
        "labels": printable(labels),
        "command": printable(_command(job, files, keywords)),
        "with_labels": printable(shlex.join(["--labels", labels])),
    }
    print(door.address(door.token), flush=True)
    display.remark(f"Reviewing with `{job}`. Answers go to {about['labels']}. Ctrl-C ends it.")
    if browser:
        Thread(target=webbrowser.open, args=[door.address(door.ticket)], daemon=True).start()
    # Unlike a job, a server lives long enough to need the cycle collector.
    gc.freeze()
    gc.enable()
    with suppress(KeyboardInterrupt):
        serve(desk, about, door)


def _command(job: str, files: list[str], keywords: dict[str, Any]) -> str:
    """The command that gives the page's result, short of its threshold and output."""
    from samewise.jobs.options import as_arguments
    from samewise.tables import shown

    words = ["samewise", job, *files]
    for name, value in ({"method": "em"} | keywords if job == "panel" else keywords).items():
        if name not in ("threshold", "review_threshold"):
            words += as_arguments(name, value)
    return shlex.join(map(shown, words))
