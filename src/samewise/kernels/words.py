"""Whether the words of two texts account for each other, as typed, mistyped or shortened."""

from typing import NamedTuple

import numpy as np

from samewise.core.arrays import Array, Hashes, Indices, Levels, Offsets
from samewise.kernels.compiling import inlined, kernel
from samewise.kernels.edits import osa, scratch_for
from samewise.kernels.strings import Strings

# How many of the two texts have a word that the other has nothing for.
NEITHER, ONE, BOTH = range(3)
# A text's words are the bits of one integer.
MOST_WORDS = 32


class Texts(NamedTuple):
    """Text `i` is the words from `firsts[i]` up to `firsts[i + 1]`."""

    words: Strings
    firsts: Offsets


def with_own_words(texts: Texts, left: Indices, right: Indices) -> Levels:
    """`NEITHER`, `ONE` or `BOTH` for pairs of texts."""
    out = np.empty(len(left), np.uint8)
    # No word that is checked for typos is longer than a block of the edit distance.
    _with_own_words(*texts.words, texts.firsts, left, right, scratch_for(64), out)
    return out


@inlined
def _equal(a: Array, b: Array) -> bool:
    at = 0
    while len(a) == len(b) and at < len(a) and a[at] == b[at]:
        at += 1
    return at == len(a)


@inlined
def _contracts(short: Array, long: Array) -> bool:
    """As `mfg` does `manufacturing`: the same ends, and some of the letters between."""
    if short[0] != long[0] or short[-1] != long[-1] or 3 * len(short) > 2 * len(long):
        return False
    found = 0
    for char in long:
        found += found < len(short) and short[found] == char
    return found == len(short)


@inlined
def _alike(a: Array, b: Array, scratch: Hashes) -> bool:
    short, long = (a, b) if len(a) <= len(b) else (b, a)
    if not 4 <= len(long) <= 64:
        return False
    allowed = 1 if len(short) < 8 else 2
    return _contracts(short, long) or (
        len(long) - len(short) <= allowed and osa(short, long, scratch) <= allowed
    )


@inlined
def _spanned(word: Array, chars: Array, starts: Offsets) -> int:
    """How many of the first words `word` is made of the starts of: `elem`, `hs`, `photoshop`."""
    count, at = 1, starts[0]
    for char in word:
        if at < starts[count] and chars[at] == char:
            at += 1
        elif at > starts[0] and count + 1 < len(starts) and chars[starts[count]] == char:
            at = starts[count] + 1
            count += 1
        else:
            return 0
    # `ii` is not short for `iii`.
    return count if count > 1 or starts[1] - starts[0] >= 4 else 0


@kernel
def _shortened(
    chars: Array, ours: Offsets, theirs: Offsets, own: int, other: int
) -> tuple[int, int]:
    """The words of each side that are left, without ours that are short for some of theirs."""
    for i in range(len(ours) - 1):
        for j in range(len(theirs) - 1):
            if own >> i & other >> j & 1:
                count = _spanned(chars[ours[i] : ours[i + 1]], chars, theirs[j:])
                own &= ~((count > 0) << i)
                other &= ~(((1 << count) - 1) << j)
    return own, other


@kernel
def _with_own_words(
    chars: Array,
    starts: Offsets,
    firsts: Offsets,
    left: Indices,
    right: Indices,
    scratch: Hashes,
    out: Levels,
) -> None:
    for pair in range(len(out)):
        a = starts[firsts[left[pair]] : firsts[left[pair] + 1] + 1]
        b = starts[firsts[right[pair]] : firsts[right[pair] + 1] + 1]
        of_a, of_b = (1 << len(a) - 1) - 1, (1 << len(b) - 1) - 1
        for exactly in (True, False):
            for i in range(len(a) - 1):
                for j in range(len(b) - 1):
                    if not (exactly or of_a >> i & of_b >> j & 1):
                        continue
                    one, other = chars[a[i] : a[i + 1]], chars[b[j] : b[j + 1]]
                    if _equal(one, other) if exactly else _alike(one, other, scratch):
                        of_a, of_b = of_a & ~(1 << i), of_b & ~(1 << j)
        short_a, long_b = _shortened(chars, a, b, of_a, of_b)
        short_b, long_a = _shortened(chars, b, a, of_b, of_a)
        out[pair] = (short_a & long_a > 0) + (short_b & long_b > 0)
