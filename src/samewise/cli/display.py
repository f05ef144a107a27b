"""What the command prints. Tables go to standard output, and remarks to standard error."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from shutil import get_terminal_size
from textwrap import fill
from typing import TYPE_CHECKING, Any

from samewise.cli import allocators
from samewise.core.wording import printable

if TYPE_CHECKING:
    import polars as pl

    from samewise.core.progress import Watcher

_MOST_ITEMS = 16


def remark(text: str) -> None:
    print(*map(printable, text.split("\n")), sep="\n", file=sys.stderr)


def _between_stages(_stage: str, _done: int, steps: int) -> None:
    if not steps:
        allocators.give_back()


@contextmanager
def watching(quiet: bool = False) -> Iterator[Watcher]:
    """Show warnings plainly and, on a terminal, a bar for the stage at hand."""
    from samewise.kernels.compiling import when_compiling

    if not quiet:
        when_compiling(
            cache(
                lambda: remark(
                    "Compiling for this machine. This is kept for later runs where it can be."
                )
            )
        )
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.showwarning = lambda message, *_, **__: remark(f"Warning: {message}")
        if quiet or not sys.stderr.isatty():
            yield _between_stages
            return
        from rich.console import Console
        from rich.progress import Progress

        bars = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
        task = cache(lambda stage: bars.add_task(f"{stage:<10}", total=None))

        def watch(stage: str, done: int, steps: int) -> None:
            _between_stages(stage, done, steps)
            for earlier in bars.task_ids[: task(stage)]:
                bars.update(earlier, total=1, completed=1)
            bars.update(task(stage), completed=done, total=steps or None)

        yield watch


def line(label: str, items: Iterable[str], *, remark: bool = True) -> None:
    items = list(items)
    if len(items) > _MOST_ITEMS:
        items[_MOST_ITEMS:] = [f"and {len(items) - _MOST_ITEMS} more"]
    if items:
        text = f"{label:<10}{printable('; '.join(items))}"
        width = get_terminal_size((100, 24)).columns
        text = fill(text, width, subsequent_indent=" " * 10, break_on_hyphens=False)
        print(text, file=sys.stderr if remark else sys.stdout)


def written_to(output: str | None) -> str:
    from samewise.tables import shown

    return f", written to {shown(output)}" if output else ""


def _cell(value: Any, places: int | None) -> str:
    if isinstance(value, float) and places is not None:
        return f"{value:.{places}f}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)


def show_table(table: pl.DataFrame, *, places: int | None = None, remark: bool = False) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = Table(box=None, pad_edge=False)
    for name, kind in table.schema.items():
        shown.add_column(Text(printable(name)), justify="right" if kind.is_numeric() else "left")
    for row in table.rows():
        shown.add_row(*(Text(printable(_cell(cell, places))) for cell in row))
    stream = sys.stderr if remark else sys.stdout
    Console(file=stream, width=None if stream.isatty() else 200).print(shown)


def print_csv(table: pl.DataFrame, *, header: bool = True) -> None:
    from samewise.tables import as_text

    table = table.select(as_text(column) for column in table)
    sys.stdout.flush()
    # Not sys.stdout.buffer, which under PYTHONUNBUFFERED may write a part and say nothing.
    with open(sys.stdout.fileno(), "wb", closefd=False) as out:
        for start in range(0, max(table.height, 1), 50_000):
            text = table.slice(start, 50_000).write_csv(include_header=header and start == 0)
            out.write(text.encode())
