"""Blocking keys, and the blocks that a rule makes of them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from math import prod

import numpy as np

from samewise.core.arrays import Array, Hashes, Indices, Rows
from samewise.core.pairs import Pairs, Shape, ordered
from samewise.core.threads import in_parallel
from samewise.fields.cleaned import Cleaned
from samewise.fields.kind import Key
from samewise.kernels.blocks import count_pairs, keyed_rows, partners
from samewise.kernels.ranges import Runs, runs

# In a block that would give each record more partners than this, each gets only a few: enough
# to connect an entity with thousands of records, and never quadratic.
_CROWDED, _FEW = 150, 4
MOST_VARIANTS = 12


@dataclass(frozen=True)
class KeyCodes:
    # A row for each variant of the field, and a column for each record.
    codes: Indices
    field: str
    survives: float = 1.0
    # Whether the rows are instead a list of keys, such as the record's words.
    listed: bool = False

    def take(self, rows: Rows) -> "KeyCodes":
        return replace(self, codes=self.codes.take(rows, axis=1))

    def agree(self, pairs: Pairs) -> Array:
        left, right = self.codes[:, None, pairs.left], self.codes[None, :, pairs.right]
        return ((left == right) & (left >= 0)).any(axis=(0, 1))


Keys = Mapping[str, KeyCodes]


def offered_keys(
    fields: Sequence[Cleaned], records: int, only: Collection[str] | None = None
) -> Keys:
    """The keys that the fields' kinds offer, where any record has them."""

    def make(offer: tuple[Cleaned, Key]) -> tuple[str, KeyCodes]:
        field, key = offer
        codes = key.codes(field.parts).reshape(-1, max(records, 1))
        return key.full_name(field.name), KeyCodes(codes, field.name, key.survives)

    offers = [(field, key) for field in fields for key in field.kind.keys]
    made = in_parallel(
        make, [(f, k) for f, k in offers if only is None or k.full_name(f.name) in only]
    )
    return {name: key for name, key in made if key.codes.max(initial=-1) >= 0}


@dataclass(frozen=True)
class Blocks:
    """The pairs of records that agree on all of a rule's keys."""

    # The records, sorted by block, and the runs of partners among them.
    order: Indices
    runs: Runs
    # For each place in `order`, its block; 0 where the block was thinned.
    blocks: Indices

    @property
    def count(self) -> int:
        return self.runs.size

    def pairs(self, batch: slice) -> Pairs:
        one, other = (self.order.take(places) for places in self.runs.expand(batch))
        return ordered(one, other)

    def numbered(self, numbers: Rows) -> Pairs:
        """The pairs with these numbers, which need not follow each other."""
        return ordered(*(self.order.take(places) for places in self.runs.pick(numbers)))


def fits(keys: Sequence[KeyCodes]) -> bool:
    """Whether a rule's blocks can hold every combination of its listed keys."""
    return not any(key.listed for key in keys) or prod(len(k.codes) for k in keys) <= MOST_VARIANTS


def readings(keys: Sequence[KeyCodes]) -> Iterator[list[Array]]:
    """The keys' codes under each choice of a variant for each field."""
    variants = {(key.field, len(key.codes)): range(len(key.codes)) for key in keys}
    for choice in islice(product(*variants.values()), MOST_VARIANTS):
        chosen = dict(zip(variants, choice, strict=True))
        yield [key.codes[chosen[key.field, len(key.codes)]] for key in keys]


def _sorted_entries(keys: Sequence[KeyCodes], bits: int) -> Hashes:
    """A word for each record under each of its key values: the value's hash above the record."""
    entries = [keyed_rows(codes, bits) for codes in readings(keys)]
    words = entries[0] if len(entries) == 1 else np.concatenate(entries)
    words.sort()
    return words if len(entries) == 1 else words[np.diff(words, prepend=~words[:1]) != 0]


def _split(shape: Shape) -> int:
    return -1 if shape.right is None else shape.left


def _blocks(entries: Hashes, shape: Shape, thin: bool) -> Blocks:
    crowded = _CROWDED if thin else shape.records
    order, blocks, firsts, lengths = partners(
        entries, shape.records.bit_length(), _split(shape), crowded, _FEW
    )
    return Blocks(order.copy(), runs(firsts, lengths), blocks.copy())


def make_blocks(keys: Sequence[KeyCodes], shape: Shape, *, thin: bool = True) -> Blocks:
    return _blocks(_sorted_entries(keys, shape.records.bit_length()), shape, thin)


def pairs_agreeing(keys: Sequence[KeyCodes], shape: Shape) -> int:
    """The size of a rule's blocks, none thinned, without making them."""
    bits = shape.records.bit_length()
    return count_pairs(_sorted_entries(keys, bits), bits, _split(shape))


def blocks_by_code(codes: Indices, shape: Shape, *, thin: bool) -> Blocks:
    """Blocks of records that each have one code."""
    entries = codes.astype(np.int64) << shape.records.bit_length() | np.arange(len(codes))
    return _blocks(np.sort(entries).view(np.uint64), shape, thin)
