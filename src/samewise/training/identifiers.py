"""Letting an identifier settle the pairs that have it, once the data shows that it deserves to."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samewise.comparing.comparer import Slot
from samewise.core.protocols import MISSING, RARITIES
from samewise.fields.glimpse import header_words
from samewise.fields.identifier import ISSUED
from samewise.scoring.fellegi_sunter import VETO, M
from samewise.training.em import Estimate
from samewise.training.sampling import Sample

_ENOUGH_PAIRS = 10
# The share of pairs on which an identifier and the fit may be at odds.
_AT_ODDS = 0.03
_DECISIVE = 2.0**-50


def settle_by_identifiers(slots: Sequence[Slot], sample: Sample, estimate: Estimate) -> Estimate:
    chances, probabilities = estimate.chances.copy(), estimate.probabilities
    for row, slot in enumerate(slots):
        if slot.field.kind.name != "identifier":
            continue
        levels, worst = (
            sample.outcomes[row, : sample.pairs.size] // RARITIES,
            len(slot.comparison.levels) - 1,
        )
        issued = re.search(rf"\b(?:{ISSUED})\b", header_words(slot.field.name))
        equal, matches = levels == 0, (probabilities > 0.9) & (levels != MISSING)
        if equal.sum() >= _ENOUGH_PAIRS and np.mean(probabilities[equal] < 0.5) <= _AT_ODDS:
            chances[row, :, 0, M + 1 :] *= _DECISIVE
        # With too few matches to judge by, one that an authority issued is taken at its word.
        if (
            np.mean(levels[matches] == worst) <= _AT_ODDS
            if matches.sum() >= _ENOUGH_PAIRS
            else issued
        ):
            chances[row, :, worst, M] = VETO
    return replace(estimate, chances=chances)
