"""How an estimate moves with the threshold."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from samewise.core.errors import SamewiseError
from samewise.jobs.inference.linkage import LinkedFiles
from samewise.report.sensitivity import Plot, sensitivity
from samewise.tables import PathLike, check_output, replacing
from samewise.tables.formats import as_path

if TYPE_CHECKING:
    from samewise.jobs.inference.regress import Regression

_USUAL = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def by_threshold(
    linkage: LinkedFiles,
    fit: Callable[[LinkedFiles], "Regression"],
    thresholds: Sequence[float] | None,
) -> pl.DataFrame:
    """Of the usual thresholds, those that keep few of the links, or allow no fit, are left out."""

    def at(threshold: float) -> pl.DataFrame:
        found = fit(linkage.at(threshold))
        first = {"threshold": [float(threshold)], "links": [found.nobs], "method": [found.method]}
        return pl.DataFrame(first).join(found.table, how="cross", maintain_order="right")

    if thresholds is not None and len(thresholds):
        return pl.concat(map(at, thresholds))
    tables = []
    highest = np.quantile(linkage.chances[linkage.linked], 0.8)
    usual = [threshold for threshold in _USUAL if linkage.lowest <= threshold <= highest]
    for threshold in sorted({linkage.threshold, *usual}):
        with suppress(SamewiseError):
            tables.append(at(threshold))
    return pl.concat(tables or [at(linkage.threshold)])


def check_picture(path: PathLike, inputs: Sequence[PathLike] = ()) -> None:
    if as_path(path).suffix.lower() != ".svg":
        raise SamewiseError(f"The plot is an SVG picture, so end its name with .svg: not {path}.")
    check_output(path, inputs, table=False)


def plot(fit: "Regression", cut: float, term: str | None, path: PathLike | None) -> Plot:
    if path is not None:
        check_picture(path)
    term = term or next((name for name in fit.terms if name != "Intercept"), fit.terms[0])
    if term not in fit.terms:
        raise SamewiseError(f"{term!r} is not a term. The terms are {', '.join(fit.terms[:30])}.")
    picture = sensitivity(fit.by_threshold().filter(term=term), cut)
    if path is not None:
        with replacing(path) as temporary:
            temporary.write_text(picture.svg, encoding="utf-8")
    return picture
