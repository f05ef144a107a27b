"""What the stages ask of each other. Field kinds are described in `samewise.fields.kind`."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from samewise.core.arrays import Floats
from samewise.core.pairs import Pairs

# One row for each comparison and one column for each pair: `level * RARITIES + rarity`.
Outcomes = NDArray[np.uint16]

# Levels run from 0, the best agreement, to at most MISSING - 1.
MISSING = 15
# Rarity is in whole bits: a value of rarity `USUAL - 3` is 8 times as rare as the usual value.
RARITIES = 24
USUAL = 12


class Blocker(Protocol):
    """Proposes candidate pairs, in batches that may be asked for in any order."""

    @property
    def count(self) -> int:
        """How many pairs it makes, known before any is made."""

    def pairs(self, batch: slice) -> Pairs:
        """Those of its pairs that `batch` covers."""


class Scorer(Protocol):
    """Turns comparisons into evidence."""

    def weigh(self, outcomes: Outcomes) -> Floats:
        """Each pair's match weight: the base-2 logarithm of its odds of being a match."""

    def explain(self, outcomes: Outcomes) -> Floats:
        """What each comparison adds to each pair's weight, shaped like `outcomes`."""
