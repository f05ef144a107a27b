"""The commands for statistics on linked data."""

import warnings
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument

import samewise
from samewise.cli.options import FIGURES, flag, option, taking
from samewise.jobs import forms

_Links = Annotated[
    str, Argument(help="The output of link, or any table of left_id, right_id and probability.")
]
_COMMON = (
    FIGURES,
    *("id", "threshold", "cardinality"),
    option("left", "Columns", "FILE", "The left file, unless the links carry its columns."),
    option("right", "Columns", "FILE", "The right file."),
    option(
        "evidence",
        "Columns",
        "COLUMN",
        "What the files were linked on; by default, what most links share.",
        forms.NAMES,
    ),
    option(
        "rate",
        "Accuracy",
        "SHARE",
        "The share of false links, if known; BLOCK=SHARE for each block.",
        forms.NAMES,
    ),
    option("review", "Accuracy", "FILE", "Take that share from a reviewed sample of the links."),
    flag(
        "calibrate",
        "Accuracy",
        "Let the linked data overrule the probabilities, as it may by default.",
        default=True,
    ),
    option(
        "reweight",
        "Estimate",
        "COLUMN",
        "Weight the links up to a whole file, by this column of it; or just left or right.",
        forms.NAMES,
    ),
    option("seed", "Estimate", "NUMBER", "Starts the random draws; 0 by default.", forms.COUNT),
)


@taking(
    *_COMMON,
    option("plot", "Output", "FILE", "Draw, as SVG, how the estimate moves with the threshold."),
    option("term", "Output", "TERM", "The term to plot; by default the first."),
    option(
        "method",
        "Estimate",
        "NAME",
        "mixture (the default), lahiri-larsen, chambers, scheuren-winkler or naive.",
    ),
    option("family", "Estimate", "NAME", "linear or logistic; by default logistic for two values."),
    option("by", "Accuracy", "COLUMN", "For chambers, the column of the blocks."),
)
def regress(
    links: _Links,
    formula: Annotated[str, Argument(help="Such as 'right_income ~ left_age + left_sex'.")],
    *,
    output: str | None = None,
    plot: str | None = None,
    term: str | None = None,
    **keywords: Any,
) -> None:
    """Fit a regression to linked data, allowing for false links."""
    given = {"links": links, "formula": formula, **keywords}
    if plot:
        from samewise.jobs.inference.thresholds import check_picture

        check_picture(plot, _inputs(given))
    fit = _estimate(samewise.regress, given, output)
    if plot:
        fit.plot(plot, term)
    _show(fit, output)


@taking(
    *_COMMON,
    option("normalize", "Estimate", "NAME", "What the shares add up over: all, rows or columns."),
    option("replicates", "Estimate", "COUNT", "For the bootstrap; 2,000 by default.", forms.COUNT),
)
def crosstab(
    links: _Links,
    rows: Annotated[str, Argument(help="A column, such as left_sex.")],
    columns: Annotated[str, Argument(help="Another, such as right_employed.")],
    *,
    output: str | None = None,
    **keywords: Any,
) -> None:
    """Count linked data by two columns, allowing for false links."""
    given = {"links": links, "rows": rows, "columns": columns, **keywords}
    _show(_estimate(samewise.crosstab, given, output), output)


def _share(text: str) -> float | str:
    """What is no number is left for the job to refuse."""
    try:
        return float(text.replace(",", ".").removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        return text


def _rate(texts: list[str]) -> object:
    """One share, or a mapping from blocks to shares."""
    if len(texts) == 1 and "=" not in texts[0]:
        return _share(texts[0])
    return {block: _share(share) for block, _, share in (text.rpartition("=") for text in texts)}


def _inputs(given: dict[str, Any]) -> list[str]:
    return [given[name] for name in ("links", "left", "right", "review") if name in given]


def _estimate(job: Callable[..., Any], given: dict[str, Any], output: str | None) -> Any:
    from samewise.tables import check_output

    if output:
        check_output(output, _inputs(given))
    if "rate" in given:
        given = given | {"rate": _rate(given["rate"])}
    # The summary holds each warning as a note.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return job(**given)


def _show(found: Any, output: str | None) -> None:
    from samewise.tables import write_table

    if output:
        write_table(found.table, output)
    print(found.summary())
