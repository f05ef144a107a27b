"""Pairs of records, by position."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from samewise.core.arrays import Array, Indices, Rows
from samewise.core.sorting import order_of


class Pairs(NamedTuple):
    """Pair `i` is records `left[i]` and `right[i]`, with `left[i] < right[i]`."""

    left: Rows
    right: Rows

    @property
    def size(self) -> int:
        return len(self.left)

    def take(self, which: Array | slice) -> "Pairs":
        return Pairs(self.left[which], self.right[which])

    def among(self, rows: Rows) -> "Pairs":
        """From places in ascending `rows` to the records there."""
        return Pairs(rows[self.left], rows[self.right])

    def packed(self) -> Rows:
        """One integer for each pair, for sorting and looking up."""
        return (self.left << 32) | self.right


def ordered(one: Array, other: Array) -> Pairs:
    one, other = one.astype(np.int64, copy=False), other.astype(np.int64, copy=False)
    return Pairs(np.minimum(one, other), np.maximum(one, other))


def concat(batches: Iterable[Pairs]) -> Pairs:
    nothing = np.empty(0, np.int64)
    lefts, rights = zip((nothing, nothing), *batches, strict=True)
    return Pairs(np.concatenate(lefts), np.concatenate(rights))


def once_each(pairs: Pairs) -> Rows:
    """Where each distinct pair stands, in the order of the pairs' records."""
    packed = pairs.packed()
    order = order_of(packed)
    first: Rows = order[np.diff(packed[order], prepend=-1) != 0]
    return first


def ascending(numbers: Array) -> Array:
    """The distinct numbers, in order. On many, sorting is several times as fast as `np.unique`."""
    numbers = np.sort(numbers)
    first = np.ones(len(numbers), bool)
    first[1:] = numbers[1:] != numbers[:-1]
    return numbers[first]


def places_in(known: Rows, wanted: Rows) -> Rows:
    """Where each wanted number stands among the ascending known ones; -1 if nowhere."""
    places = np.searchsorted(known, wanted)
    return np.where(np.append(known, -1)[places] == wanted, places, -1)


def places_among(known: Rows, wanted: Rows) -> Rows:
    """Where each wanted number stands among the known ones, which hold it, in any order."""
    order = np.argsort(known)
    return order[np.searchsorted(known[order], wanted)]


@dataclass(frozen=True)
class Shape:
    """How many records a job has. When two files are linked, the left one's come first."""

    left: int
    right: int | None = None
    # How many pairs could match, where not all can: in a panel, those within organizations.
    allowed: int | None = None

    @property
    def records(self) -> int:
        return self.left + (self.right or 0)

    @property
    def pairs(self) -> int:
        if self.allowed is not None:
            return self.allowed
        return self.left * (self.left - 1) // 2 if self.right is None else self.left * self.right

    def of(self, rows: Rows | Indices) -> "Shape":
        """The shape of some of the records, given in ascending order."""
        left = int(np.searchsorted(rows, self.left))
        return Shape(left, None if self.right is None else len(rows) - left)
