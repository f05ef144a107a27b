"""Which comparisons say what a record is about, so that matches seldom differ on them."""

import re
from collections.abc import Sequence

import numpy as np

from samewise.comparing.comparer import Slot
from samewise.core.arrays import Bools
from samewise.core.pairs import Pairs
from samewise.fields.glimpse import header_words
from samewise.fields.text import CODES

# The share of the fullest field that another must reach to be the records' own.
_WELL_FILLED = 0.7
_LONGEST_TITLE = 150
_TITLE = r"\b(?:title|titel|titre|titulo|song|track|product|item)\b"


def _first_well_filled(slots: Sequence[Slot], records: int) -> list[str]:
    filled = [max(map(slot.field.filled, slot.field.parts)) for slot in slots]
    least = max([0.3 * records, *(_WELL_FILLED * n for n in filled)])
    full = [s for s, n in zip(slots, filled, strict=True) if n >= least]
    full.sort(key=lambda slot: slot.field.kind.name == "organization")
    return [slot.field.name for slot in full[:1]]


def _title(slots: Sequence[Slot]) -> int | None:
    """The place of the short text that has most different values, if it has many."""
    variety = {}
    for place, slot in enumerate(slots):
        if slot.comparison.name == "text":
            column = slot.field.parts["value"]
            short = np.mean(column.values.str.len_chars().to_numpy()) <= _LONGEST_TITLE
            variety[place] = short * len(column.values) * slot.field.variants / len(column.codes)
            if variety[place] > 0.1 and re.search(_TITLE, header_words(slot.field.name)):
                return place
    # Of two that are about as varied, the earlier column is the likelier title.
    return next(
        (p for p, v in variety.items() if v > max(0.15, 0.75 * max(variety.values()))), None
    )


def find_anchors(slots: Sequence[Slot], pairs: Pairs, agree: Bools) -> tuple[Bools, Bools]:
    """The anchors, and the comparisons of the records' own name; `agree` is for candidate `pairs`.

    A record's own name and date of birth are anchors, and its director's or spouse's are not.
    """
    records = max((max(map(s.field.filled, s.field.parts)) for s in slots), default=0)
    names = _first_well_filled([slot for slot in slots if slot.comparison.naming], records)
    others = [slot for slot in slots if slot.comparison.anchor and not slot.comparison.naming]
    own = {*names, *_first_well_filled(others, records)}
    anchor = np.array([s.comparison.anchor and s.field.name in own for s in slots], bool)
    naming = np.array([s.comparison.naming and s.field.name in own for s in slots], bool)
    title = _title(slots)
    if title is not None and not others and len({s.field.name for s in slots}) > 1:
        # Rows with an artist and a title are about songs if titles recur, and about people if not.
        named = agree[anchor].any(axis=0)
        repeated, of = (np.unique(pairs.take(x)).size for x in (named & agree[title], named))
        among_authors = any(
            len(s.field.parts["owner"].values) for s in slots if "owner" in s.field.parts
        )
        placed = any(s.field.kind.distinctive and not s.comparison.incidental for s in slots)
        if not names or (repeated > (0.5 if among_authors else 0.2) * of and not placed):
            anchor = naming = np.arange(len(slots)) == title
    return anchor, naming


def find_marks(slots: Sequence[Slot], naming: Bools) -> Bools:
    """What sets the members of a family of things apart: the numbers in their name, their year."""
    named = {
        slot.field.name: slot.field.kind.name
        for slot, own in zip(slots, naming, strict=True)
        if own
    }

    def marks(slot: Slot) -> bool:
        if slot.field.kind.name == "date":
            return "text" in named.values() and not len(slot.field.parts["day"].values)
        return slot.comparison is CODES and slot.field.name in named

    return np.array([marks(slot) for slot in slots], bool)
