"""The commands for linking without showing who."""

from typing import Annotated, Any

from typer import Argument

import samewise
from samewise.cli import display, job_display
from samewise.cli.options import QUIET, flag, option, reworded, taking
from samewise.jobs import forms


@taking(reworded("output", "A new file for the secret."), QUIET)
def keygen(*, output: str, quiet: bool = False) -> None:
    """Make the secret that data owners share for `encode`."""
    samewise.keygen(output)
    if not quiet:
        display.line(
            "Secret", [f"written to {output}. Give it to the other owner, never the linker"]
        )


@taking(
    reworded("output", "The encoded table, for the linker."),
    option("payload", "Output", "FILE", "Write the kept columns, for the trusted third party."),
    option("tokens", "Output", "FILE", "A new file for each token's row; by default beside -o."),
    QUIET,
    reworded("id", "Pass this id on in the clear, in place of a token."),
    *("fields", "use", "ignore"),
    reworded("same", "Pair a column of the schema, on the left, with one of this table."),
    option("disclose", "Columns", "COLUMN", "Put this column in the payload.", forms.NAMES),
    option("secret_file", "Filters", "FILE", "The secret that `keygen` made."),
    option("filters", "Filters", "NAME", "record (the default), or field, which leaks more."),
    flag("balance", "Filters", "Give all filters one weight."),
    flag("fold", "Filters", "XOR the halves of each filter."),
    option("flip", "Filters", "CHANCE", "Flip each bit with this chance.", forms.NUMBER),
    option("save_schema", "Reuse", "FILE", "Save the schema, for the other owner."),
    option("schema", "Reuse", "FILE", "Encode as the other owner's schema says."),
)
def encode(
    file: Annotated[str, Argument(help="A table with clear values.")],
    *,
    secret_file: str,
    output: str,
    quiet: bool = False,
    **keywords: Any,
) -> None:
    """Hide who a table's rows are about, so that another party can link it."""
    with display.watching(quiet):
        summary = samewise.encode(file, secret_file=secret_file, output=output, **keywords).summary
    if not quiet:
        _show_encoding(summary)


def _show_encoding(summary: dict[str, Any]) -> None:
    job_display.show_fields(summary)
    display.line("Lacking", summary["lacking"])
    display.line("Result", [f"{summary['records']:,} records"])
    readers = {
        "table": "the linker",
        "schema": "the other owner",
        "payload": "the trusted third party",
        "tokens": "you alone",
    }
    for name, path in summary["files"].items():
        display.line(name.title(), [f"{path}, for {readers[name]}"])
    if clear := summary["also_clear"]:
        caution = (
            f"The payload has {', '.join(clear)} in the clear, which helps to read the encodings. "
            "Do not give both files to one party."
        )
        display.line("Caution", [caution])


@taking(
    reworded("output", "The analysis file."),
    *("summary", QUIET, "id"),
    option("disclose", "Columns", "COLUMN", "Release this column as it is.", forms.NAMES),
    option(
        "quasi",
        "Columns",
        "COLUMN[=RULE]",
        "Release a quasi-identifier, generalised by year, band:WIDTH, prefix:LENGTH or exact.",
        forms.NAMES,
    ),
    option("k", "Columns", "COUNT", "Suppress groups of fewer people; 5 by default.", forms.COUNT),
)
def release(
    links: Annotated[str, Argument(help="What `link` wrote.")],
    left: Annotated[str, Argument(help="The left owner's payload, with the links' ids.")],
    right: Annotated[str, Argument(help="The right owner's.")],
    *,
    output: str,
    quiet: bool = False,
    **keywords: Any,
) -> None:
    """Join two owners' payloads into an analysis file that does not lead back to them."""
    with display.watching(quiet):
        figures = samewise.release(links, left, right, output=output, **keywords).summary
    if not quiet:
        _show_release(figures, output)


def _show_release(summary: dict[str, Any], output: str) -> None:
    quasi = [f"{name} ({rule})" for name, rule in summary["generalised"].items()]
    display.line("Quasi", quasi or ["none declared, so nothing is generalised. See --quasi"])
    dropped = [f"{summary['suppressed']:,} rows suppressed, in groups of under {summary['k']}"]
    if summary["without_payload"]:
        dropped.append(f"{summary['without_payload']:,} links that a payload has no row for")
    display.line("Left out", dropped)
    for side, shares in summary["owners"].items():
        risk = (
            f"its owner could single out {shares['singled_out']:.1%} of the rows by its own "
            f"columns, and tell whose {shares['identified']:.1%} are"
        )
        display.line(side.title(), [risk])
    counts = f"{summary['links']:,} links, {summary['released']:,} rows"
    display.line("Result", [counts + display.written_to(output)])
