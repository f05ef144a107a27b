"""A regression on linked data that allows for false and missed links."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from samewise.analysis.inference.equations import Estimate, Sample, plain, textbook, whitening
from samewise.core.errors import SamewiseError
from samewise.jobs.inference.estimates import Estimates
from samewise.jobs.inference.formula import Formula, parse_formula, set_up
from samewise.jobs.inference.linkage import LinkedFiles
from samewise.jobs.inference.links import complete, weights_for
from samewise.jobs.inference.methods import METHODS, Problem, check_fit, corrected
from samewise.jobs.inference.notes import cautions, remarks
from samewise.jobs.inference.rates import RateLike, rates_of
from samewise.jobs.inference.reading import linked_files
from samewise.jobs.inference.variables import variables_of
from samewise.jobs.options import Names, one_of
from samewise.jobs.result import Result
from samewise.tables import PathLike, TableLike

if TYPE_CHECKING:
    import pandas as pd

    from samewise.report.sensitivity import Plot


@dataclass(frozen=True, repr=False)
class Regression(Estimates):
    # The fit that takes every link to be right.
    naive: Estimates
    formula: str
    method: str
    family: str
    nobs: int
    # The share of false links that was allowed for.
    false_link_rate: float
    _source: str
    _linkage: LinkedFiles
    _again: Callable[[LinkedFiles], "Regression"]

    def _beside(self) -> dict[str, "pd.Series"]:
        return {"naive_coef": self.naive.params, "naive_std_err": self.naive.bse}

    def _title(self) -> list[str]:
        return [
            self.formula,
            f"{self.family.capitalize()} regression on {self.nobs:,} links, method {self.method}",
            f"False links: {self.false_link_rate:.1%}, {self._source}",
        ]

    def by_threshold(self, thresholds: Sequence[float] | None = None) -> pl.DataFrame:
        """The table again for the links of each threshold, with `threshold` and `links`."""
        from samewise.jobs.inference.thresholds import by_threshold

        return by_threshold(self._linkage, self._again, thresholds)

    def plot(self, path: PathLike | None = None, term: str | None = None) -> "Plot":
        """An SVG picture of how a term moves with the threshold; by default, the first slope."""
        from samewise.jobs.inference.thresholds import plot

        return plot(self, self._linkage.threshold, term, path)


@dataclass(frozen=True)
class _Options:
    method: str
    family: str
    rate: RateLike
    review: TableLike | None
    by: str | None
    reweight: Names
    calibrate: bool
    seed: int

    def __post_init__(self) -> None:
        one_of(self.method, METHODS, "method")
        one_of(self.family, ("auto", "linear", "logistic"), "family")
        if self.by is not None and self.method != "chambers":
            raise SamewiseError(f"{self.method} has no blocks. With --by, use the method chambers.")
        if self.rated and self.method not in ("mixture", "chambers"):
            raise SamewiseError(
                f"{self.method} takes no share of false links. "
                "With --rate or --review, use the method mixture or chambers."
            )

    @property
    def rated(self) -> bool:
        return self.rate is not None or self.review is not None

    def for_other_links(self) -> "_Options":
        """A given rate holds for these links only, so others are not corrected."""
        return (
            replace(self, method="naive", rate=None, review=None, by=None) if self.rated else self
        )


def regress(
    links: Result | TableLike,
    formula: str,
    *,
    method: str = "mixture",
    family: str = "auto",
    rate: RateLike = None,
    review: TableLike | None = None,
    by: str | None = None,
    calibrate: bool = True,
    reweight: Names = None,
    threshold: float | None = None,
    left: TableLike | None = None,
    right: TableLike | None = None,
    id: str | None = None,
    cardinality: str = "auto",
    evidence: Names = None,
    seed: int = 0,
) -> Regression:
    """Fit a formula such as `"right_income ~ left_age + left_sex"`, allowing for false links.

    `links` is the result of `link`, its table, or any tool's table of `left_id`, `right_id` and
    `probability` with the files `left` and `right`. The options are in docs/statistics.md.
    """
    options = _Options(method, family, rate, review, by, reweight, calibrate, seed)
    linkage = linked_files(
        links, left, right, id=id, cardinality=cardinality, threshold=threshold, evidence=evidence
    )
    fit, warned = _fit(linkage, parse_formula(formula, variables_of(linkage)), options)
    for caution in warned:
        warnings.warn(caution, stacklevel=2)
    return fit


def _problem(
    linkage: LinkedFiles, formula: Formula, options: _Options
) -> tuple[Problem, list[str]]:
    """The links' matrices, and the terms that could be kept."""
    data = complete(linkage, formula.variables, [one.known for one in formula.variables])
    design = set_up(formula, data.links)
    y, x = design.y(data.links), design.x(data.links)
    names = [formula.spelled(formula.outcome).strip(), *design.terms]
    for name, wrong in zip(names, [np.isinf(y).sum(), *np.isinf(x).sum(axis=0)], strict=True):
        if wrong:
            raise SamewiseError(
                f"{name} is infinite for {wrong:,} of the links, as the log of 0 is. "
                "Change the term, or leave those values empty."
            )
    if not (defined := ~(np.isnan(y) | np.isnan(x).any(axis=1))).all():
        data, y, x = replace(data, places=data.places[defined]), y[defined], x[defined]
    if len(y) <= x.shape[1]:
        raise SamewiseError(
            f"There are too few links: {len(y):,} with all their values, for {x.shape[1]} "
            "coefficients. Drop some terms, or lower the threshold."
        )
    if np.ptp(y) == 0:
        raise SamewiseError(f"{names[0]} is the same for every link. Choose another outcome.")
    binary = bool(((y == 0) | (y == 1)).all())
    if options.family == "logistic" and not binary:
        raise SamewiseError(
            f"A logistic outcome is 0 or 1, and {names[0]} is not. Write it as a condition, "
            f"such as I({names[0]} > {np.median(y):g})."
        )
    (kept, basis), weights = whitening(x), weights_for(data, options.reweight)
    links = Sample(y, x @ basis, weights.of(data.links), binary and options.family != "linear")
    return Problem(data, design, weights, basis, links), [design.terms[place] for place in kept]


def _fit(linkage: LinkedFiles, formula: Formula, options: _Options) -> tuple[Regression, list[str]]:
    """The regression, and those of its notes that deserve a warning."""
    problem, terms = _problem(linkage, formula, options)
    data, links, method = problem.data, problem.links, options.method
    rates = rates_of(data, options.rate, options.review, options.by)
    naive = plain(links, data.clusters) if problem.weights.note else textbook(links)
    found, rate = naive, rates.overall
    if not data.from_one_file:
        check_fit(method, problem)
        if method != "naive" and not data.negligible(rate + np.sqrt(rates.variances.max())):
            found, rate = corrected(method, problem, rates, options.calibrate, options.seed)

    warned = cautions(data)
    if dropped := [term for term in problem.design.terms if term not in terms]:
        warned.append(f"Left out, as collinear with earlier terms: {', '.join(dropped)}.")
    event = problem.design.event and f"The outcome is 1 for {problem.design.event!r}."
    notes = [*warned, *remarks(data, rates, rate), *filter(None, [problem.weights.note, event])]
    basis = problem.basis[problem.basis.any(axis=1)]
    df = np.inf if links.logistic else float(len(links.y) - len(terms))

    def unwhitened(one: Estimate) -> Estimate:
        return Estimate(basis @ one.params, basis @ one.cov @ basis.T)

    fit = Regression(
        terms,
        unwhitened(found),
        df,
        naive=Estimates(terms, unwhitened(naive), df),
        formula=formula.text,
        method=method,
        family="logistic" if links.logistic else "linear",
        nobs=len(links.y),
        false_link_rate=rate,
        notes=notes,
        _source=rates.explaining(rate),
        _linkage=linkage,
        _again=lambda other: _fit(other, formula, options.for_other_links())[0],
    )
    return fit, warned
