"""Letting an identifier settle the pairs that have it, once the data shows that it deserves to."""

import re
from collections.abc import Sequence
from dataclasses import replace

from samewise.blocking.keys import Keys, make_blocks
from samewise.comparing.comparer import Slot
from samewise.core.protocols import MISSING, RARITIES
from samewise.fields.glimpse import english_words
from samewise.fields.identifier import ISSUED
from samewise.scoring.fellegi_sunter import VETO, M
from samewise.training.em import Estimate
from samewise.training.sampling import Sample

_ENOUGH_PAIRS = 10
# The share of pairs on which an identifier and the fit may be at odds.
_AT_ODDS = 0.03
_DECISIVE = 2.0**-50


def settle_by_identifiers(
    slots: Sequence[Slot], keys: Keys, sample: Sample, estimate: Estimate
) -> Estimate:
    chances, probabilities = estimate.chances.copy(), estimate.probabilities
    for row, slot in enumerate(slots):
        if slot.field.kind.name != "identifier" or slot.field.name not in keys:
            continue
        levels = sample.outcomes[row, : sample.pairs.size] // RARITIES
        worst = len(slot.comparison.levels) - 1
        equal = make_blocks([keys[slot.field.name]], sample.shape, thin=False).count
        # With too few pairs to judge by, one that an authority issued is taken at its word.
        unique = re.search(rf"\b(?:{ISSUED})\b", english_words(slot.field.name)) is not None
        if equal >= _ENOUGH_PAIRS:
            unique = (probabilities[levels == 0] >= 0.5).sum() >= (1 - _AT_ODDS) * equal
        if unique:
            chances[row, :, 0, M + 1 :] *= _DECISIVE
        among_matches = levels[(probabilities > 0.9) & (levels != MISSING)]
        # Where many matches differ on it, one holder gets several, as with renewed passports.
        if unique and (among_matches == worst).sum() <= max(
            _AT_ODDS * len(among_matches), _ENOUGH_PAIRS * (equal < _ENOUGH_PAIRS)
        ):
            chances[row, :, worst, M] = VETO
    return replace(estimate, chances=chances)
