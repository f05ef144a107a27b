"""Strings as sparse TF-IDF vectors over their words or character n-grams."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samewise.core.arrays import Array, Floats, Hashes, Indices, Offsets
from samewise.kernels.compiling import kernel
from samewise.kernels.hashing import rank, scramble
from samewise.kernels.strings import Strings

WORDS = 0
_SPACE = 32


class Vectors(NamedTuple):
    """Row `i` holds `tokens[offsets[i]:offsets[i + 1]]`, and its weights have length 1.

    Tokens are numbered from the rarest up, and each row's are in that order.
    """

    tokens: Indices
    weights: NDArray[np.float32]
    offsets: Offsets


def vectorise(strings: Strings, gram: int) -> Vectors:
    """One vector for each string, over its `WORDS` or its runs of `gram` characters.

    Words are split at spaces. For n-grams a string is padded with a space at each end.
    A token weighs 1 + ln((1 + strings) / (1 + strings that hold it)), however often it repeats.
    """
    count = len(strings.offsets) - 1
    room = len(strings.chars) + 2 * count
    hashes, owners = np.empty(room, np.uint64), np.empty(room, np.int64)
    found = _tokenise(strings.chars, strings.offsets, gram, hashes, owners)
    codes = rank(hashes[:found])[0]
    by_rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable"))
    entries = (owners[:found] << 32) | by_rarity[codes]
    del hashes, owners, codes
    entries.sort()
    entries = entries[np.diff(entries, prepend=-1) != 0]
    rows, tokens = entries >> 32, entries.astype(np.int32)
    weights = (1 + np.log((1 + count) / (1 + np.bincount(tokens))))[tokens]
    weights /= np.sqrt(np.bincount(rows, weights * weights))[rows]
    offsets = np.searchsorted(rows, np.arange(count + 1))
    return Vectors(tokens, weights.astype(np.float32), offsets)


def cosine(vectors: Vectors, left: Indices, right: Indices) -> Floats:
    """The cosine of each pair of rows; NaN where an index is negative."""
    return _shared(vectors, left, right, weighted=True)


def shared_tokens(vectors: Vectors, left: Indices, right: Indices) -> Floats:
    """How many tokens each pair of rows has in common; NaN where an index is negative."""
    return _shared(vectors, left, right, weighted=False)


def _shared(vectors: Vectors, left: Indices, right: Indices, *, weighted: bool) -> Floats:
    totals = np.empty(len(left))
    _intersect(*vectors, left, right, weighted, totals)
    return totals


@kernel
def _tokenise(chars: Array, offsets: Offsets, gram: int, hashes: Hashes, owners: Offsets) -> int:
    found = 0
    for row in range(len(offsets) - 1):
        start, end = offsets[row], offsets[row + 1]
        if start == end:
            continue
        at = start if gram == WORDS else start - 1
        while at + gram < end + (0 if gram == WORDS else 2):
            stop = at + gram
            while gram == WORDS and stop < end and chars[stop] != _SPACE:
                stop += 1
            if stop > at:
                token = np.uint64(0)
                for i in range(at, stop):
                    char = chars[i] if start <= i < end else _SPACE
                    token = token * np.uint64(0x100000001B3) + np.uint64(char + 1)
                hashes[found], owners[found] = scramble(token), row
                found += 1
            at = stop + 1 if gram == WORDS else at + 1
    return found


@kernel
def _intersect(
    tokens: Indices,
    weights: Array,
    offsets: Offsets,
    left: Indices,
    right: Indices,
    weighted: bool,
    out: Floats,
) -> None:
    for pair in range(len(out)):
        a, b = left[pair], right[pair]
        if a < 0 or b < 0:
            out[pair] = np.nan
            continue
        i, i_end, j, j_end = offsets[a], offsets[a + 1], offsets[b], offsets[b + 1]
        total = 0.0
        while i < i_end and j < j_end:
            x, y = tokens[i], tokens[j]
            if x == y:
                total += weights[i] * weights[j] if weighted else 1.0
            i += x <= y
            j += y <= x
        out[pair] = total
