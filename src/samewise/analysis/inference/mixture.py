"""Each link is right or wrong, and a wrong one is like a decoy.

A link's expected score is then its chance of being wrong times a decoy's, however the outcome is
distributed. Taking that away leaves unbiased equations, with variables from either file.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from samewise.analysis.inference.calibration import Calibrated
from samewise.analysis.inference.decoys import Decoys
from samewise.analysis.inference.equations import Estimate, Sample, sandwich, solve, summing
from samewise.core.arrays import Floats, Rows

# No link is counted for more than the inverse of this.
_LEAST = 0.1
_NUDGE = 1e-3


@dataclass(frozen=True)
class Mixture:
    calibrated: Calibrated
    decoys: Decoys
    clusters: Rows
    # Whether each link stands for one record, as in a count. Else sure links weigh more.
    counting: bool

    def shares(self, nudge: float = 0.0) -> tuple[Floats, Floats]:
        """What each link counts for, and each decoy against it."""
        right = self.calibrated.chances + nudge * self.calibrated.by_rate
        weights = 1 / np.maximum(right, _LEAST) if self.counting else right
        return weights, (weights * (1 - right))[self.decoys.owners] * self.decoys.shares

    def totals(
        self, links: Floats | csr_array, decoys: Floats | csr_array
    ) -> tuple[Floats, Floats]:
        """From the pairs' scores, each cluster's influence on the corrected total.

        Also gives the effect of one standard deviation in the rest of the false-link rate.
        """
        own, against = self.shares()
        count = int(self.clusters.max()) + 1
        owned, given = (
            summing(self.clusters[ends], against, count)
            for ends in (self.decoys.owners, self.decoys.donors)
        )
        totals = summing(self.clusters, own) @ links - (owned + given) @ decoys
        # A decoy has two links' records, so it varies with its donor too; but it counts once.
        usual = against @ decoys / max(against.sum(), 1e-300)
        totals = totals + np.outer(given.sum(axis=1), usual)

        more_own, more_against = self.shares(_NUDGE)
        by_rate = ((more_own - own) @ links - (more_against - against) @ decoys) / _NUDGE
        if self.calibrated.influence is not None:
            totals += np.outer(np.bincount(self.clusters, self.calibrated.influence), by_rate)
        return totals, by_rate * np.sqrt(self.calibrated.variance)


def mixture(links: Sample, decoys: Sample, model: Mixture) -> Estimate:
    own, against = model.shares()

    def equations(params: Floats) -> tuple[Floats, Floats]:
        seen, false = links.equations(params, own), decoys.equations(params, against)
        return seen[0] - false[0], seen[1] - false[1]

    params, bread = solve(equations, links)
    totals, by_rate = model.totals(links.scores(params), decoys.scores(params))
    return Estimate(params, sandwich(bread, totals) + np.outer(bread @ by_rate, bread @ by_rate))


def bootstrap(
    links: csr_array, decoys: csr_array, model: Mixture, replicates: int, rng: np.random.Generator
) -> Floats:
    """A table's corrected counts, and under them their replicates, from pairs-by-cells matrices."""
    # Clusters are resampled in random groups, so that the work does not grow with their number.
    groups = rng.permutation(int(model.clusters.max()) + 1) % 2000
    totals, by_rate = replace(model, clusters=groups[model.clusters]).totals(links, decoys)
    count = len(totals)
    times = rng.multinomial(count, np.full(count, 1 / count), replicates)
    resampled = times @ totals + np.outer(rng.standard_normal(replicates), by_rate)
    return np.vstack([totals.sum(axis=0), resampled])
