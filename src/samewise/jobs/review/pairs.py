"""The pairs of a result that a person reviews: those between two thresholds, or a sample."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from samewise.analysis.groupings import pairs_inside, scored_pairs, strongest_chains
from samewise.core.arrays import Array, Bools, Floats
from samewise.core.pairs import Pairs, concat, once_each, ordered
from samewise.jobs.panel.inspecting import scored
from samewise.jobs.panel.study import Study
from samewise.jobs.pipeline import FAINT, Run
from samewise.jobs.trace import Trace

_MOST_LINKS = 2_000_000


@dataclass(frozen=True)
class Rated:
    """Pairs of rows, each with its probability and whether the result links it."""

    pairs: Pairs
    chances: Floats
    linked: Bools

    def take(self, which: Array | slice) -> "Rated":
        return Rated(self.pairs.take(which), self.chances[which], self.linked[which])

    def likeliest_first(self) -> "Rated":
        return self.take(np.lexsort((self.pairs.packed(), -self.chances)))

    def frame(self) -> pl.DataFrame:
        columns = {"probability": self.chances, "linked": self.linked}
        return pl.DataFrame(self.pairs._asdict() | columns)


def rated(trace: Trace) -> Rated:
    """A panel's additive scores are no probabilities, so `em` rates its pairs."""
    found = trace.decided
    if found.chances is not None:
        return Rated(found.pairs, found.chances, found.linked)
    assert isinstance(trace.run, Study)
    likely, chances = scored(trace.run, replace(trace.model, method="em"))
    likely = ordered(*likely.among(trace.run.boards.rows))
    others = found.pairs.take(~np.isin(found.pairs.packed(), likely.packed()))
    pairs, chances = concat([likely, others]), np.append(chances, np.zeros(others.size))
    linked = trace.entities[pairs.left] == trace.entities[pairs.right]
    return Rated(pairs, chances, linked).take(once_each(pairs))


def between_thresholds(trace: Trace, least: float) -> Rated:
    """The pairs from `least` up to the threshold, likeliest first."""
    found = rated(trace)
    above = found.chances >= trace.model.threshold
    doubtful = (found.chances >= least) & ~above
    if trace.model.method == "weighted":
        doubtful |= found.linked != above
    return found.take(doubtful).likeliest_first()


def sampling_frame(trace: Trace) -> pl.DataFrame:
    """The pairs that a sample is drawn from: all that are linked, and others with any chance.

    A pair in one entity has the probability of the strongest chain of links between its rows,
    which is what a higher threshold would have to break.
    """
    found, run = rated(trace), trace.run
    # A record's beaten rivals are many and hopeless, and would take most of the sample.
    others = found.take(~found.linked & (found.chances >= FAINT)).frame().with_columns(weight=1.0)
    links, weight = found.take(found.linked), 1.0
    if not trace.naming.link:
        rows = np.arange(len(trace.entities))
        inside, weight = pairs_inside(trace.entities, rows, _MOST_LINKS)
        ends = inside
        if isinstance(run, Run):
            ends = scored_pairs(run.records.records, inside).among(run.records.rows)
        chains = strongest_chains(len(rows), links.pairs, links.chances, ends)
        links = Rated(inside, chains, np.ones(inside.size, bool))
    both = [links.frame().with_columns(weight=float(weight)), others]
    return pl.concat(both, how="vertical_relaxed").sort("left", "right")
