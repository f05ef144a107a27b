"""Strings as sparse TF-IDF vectors over their words or character n-grams."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samewise.core.arrays import Array, Floats, Hashes, Indices, Offsets
from samewise.core.threads import batches
from samewise.kernels.compiling import inlined, kernel, prefetch
from samewise.kernels.hashing import scramble
from samewise.kernels.strings import Strings

# Tokens other than n-grams. A stem is the first letters of a word.
WORDS, WORDS_AND_PAIRS, STEMS = 0, -1, -2
_STEM = 5
_SPACE = 32


class Vectors(NamedTuple):
    """Row `i` holds `tokens[offsets[i]:offsets[i + 1]]`, and its weights have length 1.

    Tokens are numbered from the rarest up, and each row's are in that order.
    """

    tokens: Indices
    weights: NDArray[np.float32]
    offsets: Offsets


class Vocabulary(NamedTuple):
    """Some strings' tokens: their hashes, ascending, how often each occurs, and in how many."""

    strings: int
    hashes: Hashes
    uses: Offsets
    holders: Offsets

    def look_up(self, hashes: Hashes) -> tuple[Offsets, Offsets]:
        """The uses and holders of tokens. One that is not listed occurs once."""
        places = np.searchsorted(self.hashes, hashes)
        places[np.append(self.hashes, np.uint64(0))[places] != hashes] = len(self.hashes)
        return np.append(self.uses, 1)[places], np.append(self.holders, 1)[places]


def _tokens(
    strings: Strings, gram: int, known: Vocabulary | None
) -> tuple[Indices, Offsets, Vocabulary]:
    """Each string's tokens, and the strings' own vocabulary in the order of the tokens' numbers."""
    count = len(strings.offsets) - 1
    tokens, offsets = (
        np.empty(len(strings.chars) + 2 * count, np.int32),
        np.zeros(count + 1, np.int64),
    )
    slots = 1 << 12
    while True:
        # A token's hash and its count lie side by side, to share a cache line.
        table = np.zeros((slots, 2), np.int64)
        hashes, uses = table.view(np.uint64)[:, 0], table[:, 1]
        if _tokenise(*strings, gram, hashes, uses, tokens, offsets):
            break
        slots *= 8
    used = np.flatnonzero(uses)
    used = used[np.lexsort((hashes[used], known.look_up(hashes[used])[0] if known else uses[used]))]
    numbers = np.empty(slots, np.int32)
    numbers[used] = np.arange(len(used))
    tokens, offsets, holders = _numbered(tokens, offsets, numbers, len(used))
    return tokens, offsets, Vocabulary(count, hashes[used], uses[used], holders)


def _numbered(
    tokens: Indices, offsets: Offsets, numbers: Indices, size: int
) -> tuple[Indices, Offsets, Offsets]:
    """Each row's tokens by number, ascending and once each; and how many rows hold each number."""
    rows, holders, ends = len(offsets) - 1, np.zeros(size, np.int64), np.zeros_like(offsets)
    # A token carries its row in its high bits, so that one quick sort serves many rows.
    bits = size.bit_length()
    for batch in batches(rows, 1 << min(31 - bits, 8)):
        words = tokens[offsets[batch.start] : offsets[batch.stop]]
        _with_rows(tokens, offsets[batch.start : batch.stop + 1], numbers, bits)
        words.sort()
    _without_repeats(tokens, offsets, (1 << bits) - 1, ends, holders)
    return tokens[: ends[-1]], ends, holders


def count_tokens(strings: Strings, gram: int) -> Vocabulary:
    own = _tokens(strings, gram, None)[2]
    order = np.argsort(own.hashes)
    return Vocabulary(own.strings, own.hashes[order], own.uses[order], own.holders[order])


def vectorise(strings: Strings, gram: int, known: Vocabulary | None = None) -> Vectors:
    """One vector for each string, over its words in some form, or its runs of `gram` characters.

    Words are split at spaces. For n-grams a string is padded with a space at each end.
    A token weighs 1 + ln((1 + strings) / (1 + strings that hold it)), however often it repeats.
    Where these are only some of the strings, `known` has the counts among them all.
    """
    tokens, offsets, own = _tokens(strings, gram, known)
    holders = known.look_up(own.hashes)[1] if known else own.holders
    weights = np.empty(len(tokens), np.float32)
    _weigh(tokens, offsets, 1 + np.log((1 + (known or own).strings) / (1 + holders)), weights)
    return Vectors(tokens, weights, offsets)


def overlap(vectors: Vectors, left: Indices, right: Indices) -> Floats:
    """For pairs of rows, three rows: the tokens in common, and their share of each side's weight.

    NaN where an index is negative.
    """
    totals = np.empty((3, len(left)))
    highest = max(_highest(vectors.tokens, vectors.offsets, rows) for rows in (left, right))
    _intersect(*vectors, left, right, np.zeros(highest + 1, np.float32), totals)
    return totals


def cosine(vectors: Vectors, left: Indices, right: Indices) -> Floats:
    # A token weighs the same in every row, but for the row's length.
    _, of_left, of_right = overlap(vectors, left, right)
    return np.sqrt(of_left * of_right)


def shared_tokens(vectors: Vectors, left: Indices, right: Indices) -> Floats:
    return overlap(vectors, left, right)[0]


@inlined
def _slot(
    chars: Array, start: int, end: int, first: int, last: int, hashes: Hashes, uses: Offsets
) -> int:
    """Count the token from `first` to `last` in a hash table. Outside the string are spaces."""
    token = np.uint64(0)
    for at in range(first, last):
        char = chars[at] if start <= at < end else _SPACE
        token = token * np.uint64(0x100000001B3) + np.uint64(char + 1)
    token = scramble(token)
    slot = np.int64(token >> np.uint64(1)) & (len(uses) - 1)
    while uses[slot] and hashes[slot] != token:
        slot = (slot + 1) & (len(uses) - 1)
    hashes[slot] = token
    uses[slot] += 1
    return int(slot)


@kernel
def _tokenise(
    chars: Array,
    offsets: Offsets,
    gram: int,
    hashes: Hashes,
    uses: Offsets,
    out: Indices,
    ends: Offsets,
) -> bool:
    """Write each row's tokens as slots of a hash table; False if the table is too small."""
    found = taken = 0
    for row in range(len(offsets) - 1):
        start, end = offsets[row], offsets[row + 1]
        if 2 * (taken + end - start + 2) > len(uses):
            return False
        word, previous = start, -1
        for at in range(start, end + 1):
            if at < end and (chars[at] != _SPACE or gram > 0):
                continue
            if at > word and gram > 0:
                for first in range(word - 1, at + 2 - gram):
                    out[found] = _slot(chars, start, end, first, first + gram, hashes, uses)
                    taken += uses[out[found]] == 1
                    found += 1
            elif at > word:
                last = min(at, word + _STEM) if gram == STEMS else at
                for first in (word, previous):
                    if first >= 0:
                        out[found] = _slot(chars, start, end, first, last, hashes, uses)
                        taken += uses[out[found]] == 1
                        found += 1
                previous = word if gram == WORDS_AND_PAIRS else -1
            word = at + 1
        ends[row + 1] = found
    return True


@kernel
def _with_rows(tokens: Indices, offsets: Offsets, numbers: Indices, bits: int) -> None:
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            tokens[at] = row << bits | numbers[tokens[at]]


@kernel
def _without_repeats(
    tokens: Indices, offsets: Offsets, mask: int, ends: Offsets, holders: Offsets
) -> None:
    kept = 0
    for row in range(len(offsets) - 1):
        previous = -1
        for at in range(offsets[row], offsets[row + 1]):
            token = tokens[kept] = tokens[at] & mask
            holders[token] += token != previous
            kept += token != previous
            previous = token
        ends[row + 1] = kept


@kernel
def _weigh(tokens: Indices, offsets: Offsets, rarities: Floats, out: Array) -> None:
    for row in range(len(offsets) - 1):
        total = 0.0
        for at in range(offsets[row], offsets[row + 1]):
            total += rarities[tokens[at]] ** 2
        for at in range(offsets[row], offsets[row + 1]):
            out[at] = rarities[tokens[at]] / total**0.5


@inlined
def fetch_ahead(tokens: Indices, weights: Array, offsets: Offsets, rows: Indices, now: int) -> None:
    """Start to fetch from memory the vectors of the rows that come a little after `rows[now]`."""
    prefetch(offsets, np.int64(rows[min(now + 12, len(rows) - 1)]))
    start = offsets[rows[min(now + 6, len(rows) - 1)]]
    for line in (0, 16, 32):
        prefetch(tokens, start + line)
        prefetch(weights, start + line)


@kernel
def _highest(tokens: Indices, offsets: Offsets, rows: Indices) -> int:
    highest = 0
    for row in rows:
        if row >= 0 and offsets[row + 1] > offsets[row]:
            highest = max(highest, tokens[offsets[row + 1] - 1])
    return highest


@kernel
def _intersect(
    tokens: Indices,
    weights: Array,
    offsets: Offsets,
    left: Indices,
    right: Indices,
    marks: Array,
    out: Floats,
) -> None:
    """Unlike in a merge of the two rows, no step here waits for the one before."""
    marked = tokens[:0]
    for pair in range(len(left)):
        fetch_ahead(tokens, weights, offsets, left, pair)
        fetch_ahead(tokens, weights, offsets, right, pair)
        a, b = left[pair], right[pair]
        # Pairs come in runs with one left row, which is marked once for the run.
        if a >= 0 and (pair == 0 or a != left[pair - 1]):
            for token in marked:
                marks[np.uint32(token)] = 0
            marked = tokens[offsets[a] : offsets[a + 1]]
            for at, token in enumerate(marked):
                marks[np.uint32(token)] = weights[np.uint64(offsets[a] + at)]
        count = of_a = of_b = np.nan if a < 0 or b < 0 else 0.0
        if count == 0:
            for at in range(np.uint64(offsets[b]), np.uint64(offsets[b + 1])):
                mark = marks[np.uint32(tokens[at])]
                shared = mark > 0
                count += shared
                of_a += mark * mark
                of_b += shared * weights[at] * weights[at]
        out[0, pair], out[1, pair], out[2, pair] = count, of_a, of_b
