"""Jaro-Winkler similarity of names, as wholes and word by word."""

from typing import NamedTuple

import numpy as np

from samewise.core.arrays import Array, Floats, Hashes, Indices, Offsets
from samewise.kernels.compiling import inlined, kernel, popcount
from samewise.kernels.edits import scratch_for
from samewise.kernels.jaro import LONGEST_PREFIX, PREFIX_WEIGHT, jaro_winkler
from samewise.kernels.spelling import Spellings

# Two words cover each other from this similarity on.
_COVERS = 0.8


class Worded(NamedTuple):
    """Name `i` is string `i`, and its words are the strings from `words[i, 0]` to `words[i, 1]`."""

    spellings: Spellings
    words: Indices


def likeness(names: Worded, one: Indices, other: Indices, floor: float = 0.0) -> Floats:
    """The better of the whole names' similarity and how well the fewer words are covered.

    NaN where a code is -1. A pair that cannot exceed `floor` may get 0 without being read.
    """
    out, spellings = np.empty(len(one), np.float32), names.spellings
    scratch = scratch_for(spellings.longest)
    _likeness(*spellings.strings, spellings.outlines, names.words, one, other, floor, scratch, out)
    return out


@inlined
def _may_exceed(
    chars: Array, offsets: Offsets, outlines: Hashes, a: int, b: int, floor: float
) -> bool:
    one, other = np.int64(outlines[a, 0]), np.int64(outlines[b, 0])
    only_a = popcount(outlines[a, 1] & ~outlines[b, 1])
    common = min(one - only_a, other - popcount(outlines[b, 1] & ~outlines[a, 1]))
    best = (common * (one + other) / (one * other) + 1) / 3
    if chars[offsets[a]] == chars[offsets[b]]:
        best += LONGEST_PREFIX * PREFIX_WEIGHT * (1 - best)
    return bool(best >= floor)


@kernel
def _likeness(
    chars: Array,
    offsets: Offsets,
    outlines: Hashes,
    words: Indices,
    left: Indices,
    right: Indices,
    floor: float,
    scratch: Hashes,
    out: Floats,
) -> None:
    for pair in range(len(out)):
        a, b = left[pair], right[pair]
        if a < 0 or b < 0 or a == b:
            out[pair] = 1.0 if a == b and a >= 0 else np.nan
            continue
        whole = 0.0
        if _may_exceed(chars, offsets, outlines, a, b, floor):
            one, other = chars[offsets[a] : offsets[a + 1]], chars[offsets[b] : offsets[b + 1]]
            whole = jaro_winkler(one, other, scratch)
        few, many = words[a, 1] - words[a, 0], words[b, 1] - words[b, 0]
        # Of equally many words, the same side is covered whichever comes first.
        if few > many or (few == many and a > b):
            a, b, few, many = b, a, many, few
        covered = 0.0
        for i in range(words[a, 0], words[a, 1] if many > 1 else 0):
            best = 0.0
            for j in range(words[b, 0], words[b, 1]):
                one, other = chars[offsets[i] : offsets[i + 1]], chars[offsets[j] : offsets[j + 1]]
                best = max(best, jaro_winkler(one, other, scratch))
            covered += best if best >= _COVERS else 0.0
        out[pair] = max(whole, covered / few)
