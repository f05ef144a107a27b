"""What a kind of field knows: how to recognise, clean, compare and block its values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from samewise.core.arrays import Bools, Hashes, Indices, Levels, Rows
from samewise.core.model import Context
from samewise.core.protocols import MISSING
from samewise.fields.column import Column, combine
from samewise.fields.glimpse import Glimpse
from samewise.kernels.hashing import chained
from samewise.kernels.spelling import ABSENT, grade, outline
from samewise.kernels.strings import pack

# The cleaned pieces of a field, such as an address's number, street and unit.
Parts = Mapping[str, Column]
# Takes a batch of pairs, and gives the levels of each of the kind's comparisons.
Compare = Callable[[Rows, Rows], Sequence[Levels]]

# No name or code is longer, and comparing spellings takes time with the square of the length.
_LONGEST = 200


@dataclass(frozen=True)
class Level:
    """A degree of agreement, with a first guess at how often it is seen.

    `m` is among matches and `u` among unrelated pairs; the data soon outweighs both. A level
    whose `m` is 0 is a veto.
    """

    name: str
    m: float
    u: float
    # Whether it counts as agreement, which weighs more when the value is rare.
    agrees: bool = False

    @property
    def says(self) -> Context:
        return "agreeing" if self.agrees else "close" if self.m > 1.5 * self.u else "differing"


@dataclass(frozen=True)
class Comparison:
    """One way in which two values of a kind are compared, and its `Level`s of agreement."""

    name: str
    # From the best agreement to the worst.
    levels: tuple[Level, ...]
    # The parts compared. Their combination's frequency in the data is its rarity.
    parts: tuple[str, ...] = ("value",)
    # How often relatives or neighbours agree on it.
    shared: float = 0.0
    # Whether it is what tells relatives and neighbours apart, and matches seldom differ on it.
    anchor: bool = False
    # Whether it is a part of the record's name.
    naming: bool = False
    # Comparisons of other fields, by name, and how surely their agreement brings this one's.
    follows: Mapping[str, float] = field(default_factory=dict)
    # Whether the levels are steps on one scale, so that a better one never weighs less.
    graded: bool = False
    # The levels' `m` for values of many words, which have more ways to differ.
    wordy: tuple[float, ...] = ()
    # The best level for a value that lacks the last of the `parts`, as an age lacks a day.
    partial: int | None = None
    # Whether it says little about identity until the data shows otherwise.
    incidental: bool = False
    # Whether, in a record's name, it is what sets the members of a family of things apart.
    mark: bool = False
    # Whether it is only ever evidence against, since another comparison counts the agreement.
    only_against: bool = False
    # Whether its values are usually labels from a short list.
    labels: bool = False
    # Whether its values may be handed out in order, so that the next one looks like a typo.
    serial: bool = False
    # Whether matches agree on it even where they differ on what it follows.
    lasting: bool = False
    # Whether namesakes differ on it, for want of anything that identifies.
    company: bool = False


@dataclass(frozen=True)
class Portable:
    """A key that depends on its own record alone, so that tables apart can be matched on it."""

    codes: Callable[[Parts], Indices]
    # Equal where the codes are, and the same in any table; 0 where there is no key.
    hashes: Callable[[Parts], Hashes]

    def __call__(self, parts: Parts) -> Indices:
        return self.codes(parts)


@dataclass(frozen=True)
class Key:
    """A blocking key, with a first guess at how often matches agree on it."""

    name: str
    # A code for each row, or -1. To give rows several codes, give one such array after another.
    codes: Callable[[Parts], Indices]
    survives: float = 0.8

    def full_name(self, field: str) -> str:
        return field if self.name == "whole" else f"{field}: {self.name}"


@dataclass(frozen=True)
class Weighed:
    """A part as the comparer hands it to `vectorise`, along with its column's `vocabulary`."""

    part: str
    gram: int
    # The texts, if they are not simply the part's.
    column: Callable[[Parts], Column] | None = None


@dataclass(frozen=True)
class Kind:
    """How one sort of value is recognised, cleaned, compared and blocked. See `register_kind`."""

    name: str
    # How sure it is, from 0 to 1, that a column plays each of its roles.
    recognise: Callable[[Glimpse], Mapping[str, float]]
    # Takes a column's distinct values and its role, and gives the parts of each value.
    clean: Callable[[pl.Series, str], Mapping[str, pl.Series]]
    # Does once, for all the records, whatever makes comparing them quick.
    comparer: Callable[[Parts], Compare]
    comparisons: tuple[Comparison, ...]
    keys: tuple[Key, ...] = ()
    parts: tuple[str, ...] = ("value",)
    # Roles of columns that hold only a piece of the field; the kind's name is the whole.
    pieces: tuple[str, ...] = ()
    # Whether a second such column is another try at the same thing, as a second phone is.
    repeats: bool = False
    # Whether hardly any value is really common, so that a very common one is a placeholder.
    distinctive: bool = False
    # A value that more differently named records than this hold is no evidence.
    most_holders: int | None = None
    # Whether columns with unrelated headers may be paired because their values overlap.
    pairs_by_content: bool = True
    # The part in which to search for similar values, where exact keys would miss matches.
    search: str | None = None
    # Whether its values are Bloom filters or keyed hashes, whose spelling means nothing.
    encoded: bool = False
    # Whether `clean` looks at the column as a whole, as for the order of day and month.
    by_column: bool = False
    # The parts whose tokens the comparer weighs by their rarity among all values.
    weighed: tuple[Weighed, ...] = ()

    @cached_property
    def roles(self) -> tuple[str, ...]:
        return (self.name, *self.pieces)


def _on_columns(columns: Callable[[Parts], list[Column]]) -> Portable:
    return Portable(
        lambda parts: combine(*(column.codes for column in columns(parts))),
        lambda parts: chained("", *(column.hashes for column in columns(parts))),
    )


def on_steps(steps: Callable[[Parts], Sequence[Indices]]) -> Portable:
    """A key on whole numbers that are worked out from each record, and are -1 where unknown."""
    return Portable(
        lambda parts: combine(*steps(parts)),
        lambda parts: chained("", *((one + 1).clip(0).astype(np.uint64) for one in steps(parts))),
    )


def whole(*names: str) -> Portable:
    """A key on the whole of some parts."""
    return _on_columns(lambda parts: [parts[name] for name in names])


def piece(name: str, start: int, length: int | None = None) -> Portable:
    """A key on a slice of a part."""
    return _on_columns(lambda parts: [parts[name].map(lambda v: v.str.slice(start, length))])


def speller(column: Column, *, words: bool = True) -> Callable[[Rows, Rows], Levels]:
    """Grades pairs of rows by spelling: see `samewise.kernels.spelling`."""
    if not len(column.values):
        return lambda left, _right: np.full(len(left), ABSENT, np.uint8)
    strings = pack(column.values, narrow=True)
    if np.diff(strings.offsets).max(initial=0) > _LONGEST:
        strings = pack(column.values.str.head(_LONGEST), narrow=True)
    spellings = outline(strings)
    return lambda left, right: grade(spellings, column.codes, left, right, words=words)


def ladder(*rungs: Bools, missing: Bools) -> Levels:
    """Each pair's level: that of its first true rung, or the one after the last."""
    levels = np.full(len(missing), len(rungs), np.uint8)
    for level, rung in enumerate(rungs):
        # True - 1 is 0 and False - 1 is 255: no branch for the processor to mispredict.
        np.minimum(levels, (rung.view(np.uint8) - 1) | level, out=levels)
    return levels | (missing.view(np.uint8) * MISSING)
