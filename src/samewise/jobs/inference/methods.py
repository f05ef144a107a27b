"""Each method of regression: which cases it fits, and the arrays that its estimator needs."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from samewise.analysis.inference import candidates
from samewise.analysis.inference.equations import Estimate, Sample, solve
from samewise.analysis.inference.mixture import Mixture, mixture
from samewise.core.arrays import Floats, Rows
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs
from samewise.jobs.inference.formula import Design
from samewise.jobs.inference.links import UsableLinks, Weights
from samewise.jobs.inference.rates import Rates, link_chances
from samewise.jobs.inference.seeds import seeded

METHODS = ("mixture", "lahiri-larsen", "chambers", "scheuren-winkler", "naive")


@dataclass(frozen=True)
class Problem:
    data: UsableLinks
    design: Design
    weights: Weights
    # Turns the design's columns into those that are fitted.
    basis: Floats
    links: Sample

    @property
    def outcome_side(self) -> int:
        return max(self.design.formula.sides(self.design.formula.outcome), default=0)


def check_fit(method: str, problem: Problem) -> None:
    formula = problem.design.formula
    if method == "scheuren-winkler" and problem.links.logistic:
        raise SamewiseError(
            "scheuren-winkler corrects linear regressions, and this outcome has two values. "
            "Use mixture or lahiri-larsen."
        )
    outcome = formula.sides(formula.outcome)
    mixed = len(outcome) > 1 or outcome & formula.sides(formula.predictors)
    if mixed and method not in ("mixture", "naive"):
        raise SamewiseError(
            f"{method} needs the outcome from one file and every predictor from the other. "
            "Use mixture, which takes them from both."
        )


def _records(problem: Problem, side: int) -> tuple[Rows, Floats]:
    """The rows of a file that could be partners, with their outcomes or their predictors."""
    design, links = problem.design, problem.data.links
    rows = np.flatnonzero(design.fits(side, problem.data.linkage.files[side].table.height))
    anyone = np.full(len(rows), links[1 - side][0])
    pairs = Pairs(rows, anyone) if side == 0 else Pairs(anyone, rows)
    values = design.y(pairs)[:, None] if side == problem.outcome_side else design.x(pairs)
    finite = np.isfinite(values).all(axis=1)
    return rows[finite], values[finite]


def _partners(data: UsableLinks, side: int, rows: Rows) -> csr_array:
    """Among the `rows` of one file, the partners of the links' records in the other."""
    linkage = data.linkage
    places = np.full(linkage.files[side].table.height, -1)
    places[rows] = np.arange(len(rows))
    ends = linkage.pairs[1 - side], places[linkage.pairs[side]]
    others = ~linkage.linked & (ends[1] >= 0)
    rivals = csr_array(
        (linkage.chances[others], (ends[0][others], ends[1][others])),
        shape=(linkage.files[1 - side].table.height, len(rows)),
    )
    return candidates.partners(data.links[1 - side], places[data.links[side]], data.chances, rivals)


def _mixture(problem: Problem, rates: Rates, calibrate: bool, seed: int) -> tuple[Estimate, float]:
    data, links = problem.data, problem.links
    decoys, pairs = data.decoys(problem.outcome_side, links.y, seeded(seed))
    y, x = problem.design.y(pairs), problem.design.x(pairs) @ problem.basis
    if not (np.isfinite(y).all() and np.isfinite(x).all()):
        raise SamewiseError(
            "A term that joins both files has no value for some pairs of their rows, so false "
            "links cannot be imitated. Rewrite it, or use the method naive."
        )
    false = replace(links, y=y, x=x, weights=problem.weights.of(pairs))
    naive = solve(links.equations, links)[0]
    seen, expected = (np.stack([one.y, (one.x @ naive).round(9)]) for one in (links, false))
    calibrated = link_chances(data, rates, calibrate, decoys, (seen, expected))
    model = Mixture(calibrated, decoys, data.clusters, counting=problem.weights.note is not None)
    return mixture(links, false, model), calibrated.rate


def corrected(
    method: str, problem: Problem, rates: Rates, calibrate: bool, seed: int
) -> tuple[Estimate, float]:
    """The estimate, and the share of false links that it allows for."""
    if method == "mixture":
        return _mixture(problem, rates, calibrate, seed)
    data, links, side = problem.data, problem.links, problem.outcome_side
    if method == "chambers":
        found = candidates.chambers(
            links, data.clusters, rates.blocks, rates.values, rates.variances
        )
    elif method == "lahiri-larsen":
        rows, x = _records(problem, 1 - side)
        partners = _partners(data, 1 - side, rows)
        found = candidates.lahiri_larsen(links, data.clusters, x @ problem.basis, partners)
    else:
        rows, y = _records(problem, side)
        expected = candidates.expected_values(_partners(data, side, rows), y[:, 0])
        found = candidates.scheuren_winkler(links, data.clusters, expected)
    return found, rates.overall
