"""The threshold that the costs of errors, and a reviewed sample, call for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from samewise.analysis.samples import check_answered, weights_of
from samewise.core.arrays import Bools

# In standard errors: how clearly the answers must favour another threshold.
_CLEARLY = 2.0
_MOST_TRIED = 500


class Outcome(NamedTuple):
    """What a threshold links: which of the sample's pairs, and how many pairs in all."""

    linked: Bools
    pairs: float


@dataclass(frozen=True)
class Costs:
    false: float
    missed: float

    @property
    def even(self) -> float:
        """The break-even probability p, where (1 - p) * false equals p * missed."""
        return self.false / (self.false + self.missed)

    def clearly_best(self, sample: pl.DataFrame, outcomes: Mapping[float, Outcome]) -> float:
        """The break-even threshold, unless the answers clearly favour another of the `outcomes`.

        The least loss on a sample is partly luck, so each saving is reduced by its uncertainty.
        """
        weights = weights_of(sample) * sample["label"].is_not_null().to_numpy()
        gains = np.where(sample["label"].to_numpy() == 1, self.missed, -self.false)
        # The variance of a pair at break-even; 0 where its whole stratum was reviewed.
        variances = self.false * self.missed * (weights * (weights - 1)).clip(0)
        usual = outcomes[self.even]

        def saving(threshold: float) -> float:
            outcome = outcomes[threshold]
            change = outcome.linked.astype(int) - usual.linked
            doubt = _CLEARLY * np.sqrt(variances @ np.abs(change))
            # Merging entities also links pairs that were too unlikely to be sampled.
            unseen = max(outcome.pairs - usual.pairs - weights @ change, 0)
            risk = self.false * unseen * (threshold < self.even)
            return round(float(weights @ (gains * change) - doubt - risk) / self.missed, 6)

        return max(outcomes, key=lambda one: (saving(one), -abs(one - self.even)))

    def pair_by_pair(self, sample: pl.DataFrame) -> float:
        """The threshold if each pair is linked by its own probability."""
        check_answered(sample)
        chances = sample["probability"].to_numpy()
        weights = weights_of(sample) * sample["label"].is_not_null().to_numpy()
        # Every threshold between two neighbouring scores gives the same links.
        edges = np.unique([0, *chances[weights > 0], 1])
        middles = (edges[:-1] + edges[1:]) / 2
        tried = [self.even, *middles[:: len(middles) // _MOST_TRIED + 1].tolist()]
        outcomes = {one: Outcome(chances >= one, weights @ (chances >= one)) for one in tried}
        return self.clearly_best(sample, outcomes)
