"""Blocking keys, and the blocks that a rule makes of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np

from samewise.core.arrays import Array, Indices, Rows
from samewise.core.pairs import Pairs, Shape, ordered
from samewise.core.threads import in_parallel
from samewise.fields.kind import Key
from samewise.fields.records import Cleaned
from samewise.kernels.hashing import mix
from samewise.kernels.ranges import Runs, runs

# In a block that would give each record more partners than this, each gets only a few: enough
# to connect an entity with thousands of records, and never quadratic.
_CROWDED, _FEW = 150, 4
_MOST_VARIANTS = 8


@dataclass(frozen=True)
class KeyCodes:
    # A row for each variant of the field, and a column for each record.
    codes: Indices
    field: str
    survives: float = 1.0

    def take(self, rows: Rows) -> "KeyCodes":
        return replace(self, codes=self.codes.take(rows, axis=1))

    def agree(self, pairs: Pairs) -> Array:
        left, right = self.codes[:, None, pairs.left], self.codes[None, :, pairs.right]
        return ((left == right) & (left >= 0)).any(axis=(0, 1))


Keys = Mapping[str, KeyCodes]


def offered_keys(fields: Sequence[Cleaned]) -> Keys:
    """The keys that the fields' kinds offer, where any record has them."""

    def make(offer: tuple[Cleaned, Key]) -> tuple[str, KeyCodes]:
        field, key = offer
        codes = key.codes(field.parts).reshape(field.variants, -1)
        name = field.name if key.name == "whole" else f"{field.name}: {key.name}"
        return name, KeyCodes(codes, field.name, key.survives)

    made = in_parallel(make, [(field, key) for field in fields for key in field.kind.keys])
    return {name: key for name, key in made if key.codes.max(initial=-1) >= 0}


@dataclass(frozen=True)
class Blocks:
    """The pairs of records that agree on all of a rule's keys."""

    # The records, sorted by block, and the runs of partners among them.
    order: Indices
    runs: Runs
    # For each record, a block in which it meets all the others; 0 where it has none.
    complete: Indices

    @property
    def count(self) -> int:
        return self.runs.size

    def pairs(self, batch: slice) -> Pairs:
        one, other = (self.order.take(places) for places in self.runs.expand(batch))
        return ordered(one, other)


def _sorted_entries(keys: Sequence[KeyCodes], bits: int) -> Array:
    """A word for each record under each of its key values: the value's hash above the record."""
    variants = {key.field: range(len(key.codes)) for key in keys}
    entries = []
    for choice in islice(product(*variants.values()), _MOST_VARIANTS):
        chosen = dict(zip(variants, choice, strict=True))
        columns = [key.codes[chosen[key.field]] for key in keys]
        rows = np.flatnonzero(np.minimum.reduce(columns) >= 0)
        hashes = np.zeros(len(rows), np.uint64)
        for codes in columns:
            hashes = mix(hashes, codes.take(rows))
        entries.append((hashes >> bits << bits) | rows.view(np.uint64))
    words = np.concatenate(entries)
    words.sort()
    return words if len(entries) == 1 else words[np.diff(words, prepend=~words[:1]) != 0]


def make_blocks(keys: Sequence[KeyCodes], shape: Shape, *, thin: bool = True) -> Blocks:
    bits = shape.records.bit_length()
    words = _sorted_entries(keys, bits)
    # Most blocks hold one record: drop them before anything else is worked out.
    follows = np.zeros(len(words) + 1, bool)
    follows[1:-1] = (words[1:] ^ words[:-1]) >> bits == 0
    together = np.flatnonzero(follows[:-1] | follows[1:])
    order = (words.take(together) & ((1 << bits) - 1)).astype(np.int32)
    starts = np.flatnonzero(~follows.take(together))
    sizes = np.diff(starts, append=len(order))
    block, places = np.repeat(np.arange(len(starts)), sizes), np.arange(len(order))
    ends = (starts + sizes).take(block)
    if shape.right is None:
        firsts, lengths = places + 1, ends - places - 1
        crowded = (sizes > 2 * _CROWDED).take(block) & thin
    else:
        rights = np.bincount(block[order >= shape.left], minlength=len(starts))
        crowded = (rights * (sizes - rights) > _CROWDED * sizes).take(block) & thin
        lengths = np.where(order < shape.left, rights.take(block), 0)
        # In a crowded block, each left record starts at another of the right ones.
        firsts = ends - lengths + np.where(crowded, places % lengths.clip(1), 0)
    lengths = np.where(crowded, np.minimum(lengths, np.minimum(ends - firsts, _FEW)), lengths)
    complete = np.zeros(shape.records, np.int32)
    complete[order] = np.where(crowded, 0, block + 1)
    return Blocks(order, runs(firsts, lengths), complete)
