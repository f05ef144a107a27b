"""An additive score with weights that are set, not learned."""

from dataclasses import dataclass

import numpy as np

from samewise.core.arrays import Floats
from samewise.core.protocols import Similarities


@dataclass(frozen=True)
class Weighted:
    """Each comparison adds its weight times `2s - 1`, and nothing where a value is missing."""

    weights: Floats

    def explain(self, compared: Similarities) -> Floats:
        agreement = 2 * compared.values - 1
        agreement[np.isnan(agreement)] = 0
        return agreement * compared.scales * self.weights[:, None].astype(np.float32)

    def weigh(self, compared: Similarities) -> Floats:
        # Rounded, so that a score that is 7 on paper is not 6.9999998 here.
        return self.explain(compared).sum(axis=0, dtype=np.float64).round(4)
