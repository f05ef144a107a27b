"""From a link's scored pairs to its links."""

import numpy as np

from samewise.core.arrays import Bools, Floats
from samewise.core.model import Cardinality
from samewise.core.pairs import Pairs
from samewise.jobs.pipeline import Run
from samewise.resolving.assignment import assign
from samewise.resolving.competition import given_refusals, rank_rivals, settle
from samewise.scoring.fellegi_sunter import probability


def among_rivals(run: Run, pairs: Pairs, weights: Floats, cardinality: Cardinality) -> Floats:
    if cardinality != "many-to-many":
        weights = rank_rivals(pairs, weights, run.likeness(pairs), cardinality)
    return settle(pairs, weights, cardinality)


def pair_up(run: Run) -> tuple[Floats, Bools]:
    """Each scored pair's probability, and whether it is a link."""
    pairs, weights, cardinality = run.scored.pairs, run.scored.weights, run.model.cardinality
    binding = run.binding
    chances: Floats = np.zeros(pairs.size)
    yes = refused = shut = np.zeros(pairs.size, bool)
    if binding:
        yes, refused = binding.said_yes(pairs), binding.refuses(pairs)
        shut = yes | refused | binding.displaced(pairs, cardinality)
    if run.weigh:
        # A learner has weighed the rivals already.
        chances = given_refusals(pairs, probability(weights), refused, cardinality).round(6) * ~shut
    else:
        chances[~shut] = among_rivals(run, pairs.take(~shut), weights[~shut], cardinality)
    linked = chances >= run.model.threshold
    linked[linked] = assign(pairs.take(linked), chances[linked], cardinality)
    if binding:
        order = np.flatnonzero(linked)[np.argsort(-chances[linked], kind="stable")]
        linked[order[binding.chained(pairs.take(order))]] = False
    return np.where(yes, 1.0, chances), linked | yes
