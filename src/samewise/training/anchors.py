"""Which comparisons say what a record is about, so that matches seldom differ on them."""

import re
from collections.abc import Sequence

import numpy as np

from samewise.comparing.comparer import Slot
from samewise.core.arrays import Bools
from samewise.core.pairs import Pairs
from samewise.fields.column import combine
from samewise.fields.glimpse import english_words
from samewise.fields.text import TITLE

# The share of the fullest field that another must reach to be the records' own.
_WELL_FILLED = 0.7
_LONGEST_TITLE = 150
# Kinds that mix all of a record, and so are no one thing that it is about.
_WHOLE_RECORDS = ("bloom", "hashed_keys")
_REMARKS = r"\b(?:memo|notes?|comments?|remarks?|description|job|occupation)\b"
_VARIANTS = r"\b(?:colou?r|size|variant|flavou?r|scent|edition|volume|version|capacity)\b"


def _headed(slot: Slot, pattern: str) -> bool:
    return re.search(pattern, english_words(slot.field.name)) is not None


def _distinct(slots: Sequence[Slot]) -> int:
    """How many different values the field of these comparisons has."""
    parts = [column.codes + 1 for slot in slots[:1] for column in slot.field.parts.values()]
    return int(np.count_nonzero(np.bincount(combine(*parts)))) if parts else 0


def _own(slots: Sequence[Slot], records: int) -> list[Slot]:
    """The comparisons of the first well-filled field; a person's comes before a firm's."""
    least = max([0.3 * records, *(_WELL_FILLED * slot.field.fullest for slot in slots)])
    full = [slot for slot in slots if slot.field.fullest >= least]
    full.sort(key=lambda slot: slot.field.kind.name == "organization")
    return [slot for slot in full if slot.field is full[0].field]


def _most_varied(slots: Sequence[Slot], records: int) -> Slot | None:
    """The first with nearly the most distinct values, or None if all have few."""
    counts = [_distinct([slot]) for slot in slots]
    enough = max(0.15 * records, 0.75 * max(counts, default=0))
    return next((slot for slot, count in zip(slots, counts, strict=True) if count > enough), None)


def _title(slots: Sequence[Slot], records: int, named: bool) -> Slot | None:
    """The short text that is headed as a title, or else the most varied one."""
    texts = [
        slot
        for slot in slots
        if slot.comparison.name == "text"
        and np.mean(slot.field.parts["value"].values.str.len_chars().to_numpy()) <= _LONGEST_TITLE
        and not (named and _headed(slot, _REMARKS))
    ]
    return next((slot for slot in texts if _headed(slot, TITLE)), _most_varied(texts, records))


def _subject(
    slots: Sequence[Slot], name: list[Slot], records: int, pairs: Pairs, agree: Bools
) -> list[Slot]:
    """What the records are about: their name, or a thing of which the name is only the maker."""
    title = _title(slots, records, bool(name))
    telling = [s for s in slots if s.identifying]
    if not name:
        # A list says what a thing goes with, not what it is.
        rest = [s for s in slots if s.comparison is s.field.kind.comparisons[0]]
        rest = [slot for slot in rest if slot.field.kind.name not in ("list", *_WHOLE_RECORDS)]
        found = title or _most_varied(telling, records) or _title(slots, 0, False)
        found = found or _most_varied(rest, records)
        return [found] if found else []
    thing = title or _most_varied(telling, records)
    # An address or a date of birth belongs to whoever has the name.
    if thing is None or any(slot.field.kind.name != "identifier" for slot in telling):
        return name
    if any(len(s.field.parts["owner"].values) for s in slots if "owner" in s.field.parts):
        # A row for each author of each paper is about the author, unless the papers recur.
        named = np.logical_and.reduce(agree[[slot in name for slot in slots]])
        both = named & agree[slots.index(thing)]
        about_things = 2 * np.unique(pairs.take(both)).size > np.unique(pairs.take(named)).size
    else:
        about_things = _distinct([thing]) > (1 if title else 3) * _distinct(name)
    return [thing] if about_things else name


def find_anchors(slots: Sequence[Slot], pairs: Pairs, agree: Bools) -> tuple[Bools, Bools]:
    """The anchors, and the comparisons that name the records; `agree` is for candidate `pairs`.

    A record's own name and date of birth are anchors, and its director's or spouse's are not.
    """
    records = max((slot.field.fullest for slot in slots), default=0)
    naming = _own([slot for slot in slots if slot.comparison.naming], records)
    others = _own([s for s in slots if s.comparison.anchor and not s.comparison.naming], records)
    if not others and len({slot.field.name for slot in slots}) > 1:
        naming = _subject(slots, naming, records, pairs, agree)
    # A surname names a person, but relatives share it.
    anchors = [s for s in naming if s.comparison.anchor or not s.comparison.naming] + others
    return (
        np.array([slot in anchors for slot in slots], bool),
        np.array([slot in naming for slot in slots], bool),
    )


def worth_comparing(slots: Sequence[Slot]) -> set[str]:
    """The comparisons, by name, but for the single words of texts that cannot name a record."""
    records = max((slot.field.fullest for slot in slots), default=0)
    name = _own([slot for slot in slots if slot.comparison.naming], records)
    title = _title(slots, records, bool(name)) or _title(slots, 0, bool(name))
    naming = {slot.field.name for slot in (*name, title) if slot}
    return {s.name for s in slots if not s.comparison.only_against or s.field.name in naming}


def find_marks(slots: Sequence[Slot], naming: Bools) -> Bools:
    """What sets a family's members apart: a model number, an edition's year, a branch's address."""
    named = {s.field.name: s.field.kind.name for s, own in zip(slots, naming, strict=True) if own}
    telling = {s.field.kind.name for s in slots if s.identifying}

    def marks(slot: Slot) -> bool:
        if slot.field.kind.name == "date":
            return "text" in named.values() and not len(slot.field.parts["day"].values)
        if slot.comparison.incidental:
            things = set(named.values()) <= {"text", "category", "organization"} and not telling
            return ("text" in named.values() or things) and _headed(slot, _VARIANTS)
        if slot.field.kind.name == "address":
            # With nothing else to show that a business moved, another address is another branch.
            return telling == {"address"} and bool({"text", "organization"} & set(named.values()))
        return slot.comparison.mark and slot.field.name in named

    return np.array([marks(slot) for slot in slots], bool)
