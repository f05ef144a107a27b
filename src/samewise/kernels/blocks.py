"""Blocking by sorting: records with equal keys end up side by side."""

from collections.abc import Sequence

import numpy as np

from samewise.core.arrays import Array, Bools, Hashes, Indices, Rows
from samewise.kernels.compiling import AHEAD, kernel, prefetch
from samewise.kernels.hashing import keyed


def keyed_rows(keys: Sequence[Indices], bits: int) -> Hashes:
    """For each row that has all the `keys`, a hash of them above `bits` bits of its position."""
    words = keyed(keys)
    return words[: _keyed_rows(words, np.uint64(bits))]


def partners(words: Hashes, bits: int, split: int, crowded: int, few: int) -> Indices:
    """From sorted `keyed_rows`, four rows about the records that share their block.

    They are the record, its block, the place of its first partner, and how many partners follow.
    With a `split` of 0 or more, only records below it are paired with records from it on.
    Where a block has more than `crowded` pairs for each record, each gets a `few`, and block 0.
    """
    out = np.empty((4, len(words)), np.int32)
    return out[:, : _partners(words, np.uint64(bits), split, crowded, few, out)]


def count_pairs(words: Hashes, bits: int, split: int) -> int:
    """How many pairs `partners` would find, were no block crowded."""
    return _count_pairs(words, np.uint64(bits), split)


def share_a_block(blocks: Array, rules: int, left: Rows, right: Rows) -> Bools:
    """Whether each pair of rows of `blocks` agrees in one of the first columns; 0 is no block."""
    shared = np.empty(len(left), bool)
    _share_a_block(blocks, rules, left, right, shared)
    return shared


@kernel
def _keyed_rows(words: Hashes, bits: np.uint64) -> int:
    count = 0
    for row in range(len(words)):
        word = words[row]
        words[count] = word >> bits << bits | np.uint64(row)
        count += word != 0
    return count


@kernel
def _count_pairs(words: Hashes, bits: np.uint64, split: int) -> int:
    pairs = earlier = 0
    for at in range(len(words)):
        key = words[at] >> bits
        earlier *= key == words[max(at - 1, 0)] >> bits
        on_left = np.int64(words[at] ^ key << bits) < split
        pairs += 0 if on_left else earlier
        earlier += on_left | (split < 0)
    return pairs


@kernel
def _partners(
    words: Hashes, bits: np.uint64, split: int, crowded: int, few: int, out: Indices
) -> int:
    count = start = 0
    while start < len(words):
        end, key, lefts = start, words[start] >> bits, 0
        while end < len(words) and words[end] >> bits == key:
            out[0, count + end - start] = words[end] ^ key << bits
            lefts += out[0, count + end - start] < split
            end += 1
        size, start = end - start, end
        pairs = size * (size - 1) // 2 if split < 0 else lefts * (size - lefts)
        if pairs == 0:
            continue
        thinned = pairs > crowded * size
        for place in range(size):
            first = place + 1 if split < 0 else lefts if place < lefts else size
            if thinned and place < lefts:
                # Each left record starts at another of the right ones.
                first += place % (size - lefts)
            out[1, count + place] = 0 if thinned else count + 1
            out[2, count + place] = count + first
            out[3, count + place] = min(size - first, few if thinned else size)
        count += size
    return count


@kernel
def _share_a_block(blocks: Array, rules: int, left: Rows, right: Rows, out: Bools) -> None:
    for pair in range(len(out)):
        later = min(pair + AHEAD, len(out) - 1)
        prefetch(blocks, left[later])
        prefetch(blocks, right[later])
        a, b, shared = left[pair], right[pair], False
        for rule in range(rules):
            shared |= (blocks[a, rule] == blocks[b, rule]) & (blocks[a, rule] != 0)
        out[pair] = shared
