"""What the stages ask of each other. Field kinds are described in `samewise.fields.kind`."""

from typing import NamedTuple, Protocol, TypeVar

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


class Similarities(NamedTuple):
    """Comparisons as numbers, with a row for each comparison and a column for each pair."""

    # From 0 for unrelated values to 1 for equal ones; NaN where either is missing.
    values: Floats
    # From 0 to 1, how much of its comparison's weight each value deserves.
    scales: Floats


# What a scorer reads: `Outcomes` or `Similarities`.
Compared = TypeVar("Compared", contravariant=True)


class Blocker(Protocol):
    """Proposes candidate pairs, in batches that may be asked for in any order."""

    @property
    def count(self) -> int:
        """How many pairs it makes, known before any is made."""

    def pairs(self, batch: slice) -> Pairs:
        """Those of its pairs that `batch` covers."""


class Scorer(Protocol[Compared]):
    """Turns comparisons into evidence."""

    def weigh(self, outcomes: Compared, /) -> Floats:
        """Each pair's match weight: the base-2 logarithm of its odds, or an additive score."""

    def explain(self, outcomes: Compared, /) -> Floats:
        """What each comparison adds to each pair's weight: a row for each comparison."""
