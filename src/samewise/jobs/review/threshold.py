"""The threshold that the costs of errors, and a reviewed sample, call for."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from samewise.analysis.costs import Costs, Outcome
from samewise.analysis.curves import THRESHOLDS
from samewise.core.arrays import Rows
from samewise.core.errors import SamewiseError
from samewise.jobs.inputs import Input
from samewise.jobs.labels import read_lines, sample_in
from samewise.jobs.naming import Naming
from samewise.jobs.pipeline import Run
from samewise.jobs.review.options import FROM, Review


def _costs(review: Review) -> Costs:
    return Costs(review.false_link_cost or 1, review.missed_link_cost or 1)


def by_pairs(review: Review) -> float:
    """The best threshold if each pair is linked by its own probability."""
    if review.threshold_from is None:
        return _costs(review).even
    return _costs(review).pair_by_pair(sample_in(review.answers, FROM))


def by_entities(
    review: Review,
    inputs: Sequence[Input],
    run_at: Callable[[float], Run],
    regroup: Callable[[Run], Rows],
) -> float:
    """The best threshold for a deduplication, where the records around a pair decide it too."""
    try:
        pairs = read_lines(review.answers, Naming(inputs, link=False), FROM)[0]
    except SamewiseError:
        # The sample is of another table, such as last year's.
        return by_pairs(review)
    costs = _costs(review)
    run = run_at(costs.even)

    def outcome(threshold: float) -> Outcome:
        entities = regroup(replace(run, model=replace(run.model, threshold=threshold)))
        sizes = np.bincount(entities)
        together = entities[pairs.left] == entities[pairs.right]
        return Outcome(together, float(sizes @ (sizes - 1)) / 2)

    outcomes = {one: outcome(one) for one in sorted({costs.even, by_pairs(review), *THRESHOLDS})}
    return costs.clearly_best(sample_in(review.answers, FROM), outcomes)
