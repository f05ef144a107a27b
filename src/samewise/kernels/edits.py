"""Distances that count edits."""

import numpy as np

from samewise.kernels.compiling import inlined, kernel, popcount
from samewise.kernels.patterns import (
    BLOCK,
    ONE,
    WORKSPACE,
    ZERO,
    Chars,
    Scratch,
    mark,
    places,
    scratch_for,
    unmark,
)

__all__ = ["damerau", "levenshtein", "osa", "scratch_for"]

# NumPy integers, because Numba compiles a callee again for each plain constant passed to it.
_NO_SWAPS, _PLAIN_SWAPS, _SWAPS_ACROSS_GAPS = map(np.int64, range(3))
# What the last row of a block tells the block below, in one word for each column.
_GROWS, _SHRINKS, _BEGUN, _EQUAL, _PAID = (np.uint64(1 << bit) for bit in range(5))


@kernel
def levenshtein(a: Chars, b: Chars, scratch: Scratch) -> int:
    """The fewest insertions, deletions and substitutions that turn `a` into `b`."""
    return _count_edits(a, b, _NO_SWAPS, scratch)


@kernel
def osa(a: Chars, b: Chars, scratch: Scratch) -> int:
    """Optimal string alignment: neighbours may also swap, but are then not edited again."""
    return _count_edits(a, b, _PLAIN_SWAPS, scratch)


@kernel
def damerau(a: Chars, b: Chars, scratch: Scratch) -> int:
    """True Damerau-Levenshtein: characters may also come or go between two that swap."""
    return _count_edits(a, b, _SWAPS_ACROSS_GAPS, scratch)


@kernel
def _count_edits(a: Chars, b: Chars, swaps: np.int64, scratch: Scratch) -> int:
    """Myers' bit-vector algorithm, with Hyyrö's term for swaps widened to swaps across a gap.

    The table of distances has a row for each character of `a` and a column for each of `b`.
    Neighbouring cells differ by at most one, so 64 rows of a column fit in a few words, which say
    where a cell `rises` or `falls` from the one above, `grows` or `shrinks` from the one to its
    left, and is `free`: no more than the one above that.

    A swap frees a cell if its first half was not free and each character of the gap cost one.
    Only a gap in one string counts: with a gap in both, substitutions are as cheap.
    """
    a, b = _differing(a, b)
    distance, has_blocks = len(b), len(a) > BLOCK
    for start in range(0, len(a), BLOCK):
        block = a[start : start + BLOCK]
        mark(block, scratch)
        rises, falls, free, was_equal, open_in_b = ~ZERO, ZERO, ZERO, ZERO, ZERO
        for column, char in enumerate(b):
            above = scratch[WORKSPACE + column] if has_blocks and start else _GROWS
            below = ZERO
            equal = seeds = places(char, scratch)
            if swaps != _NO_SWAPS:
                begun = equal & ~free
                open_in_a = _down(begun, above, _BEGUN)
                if swaps == _SWAPS_ACROSS_GAPS:
                    open_in_a = _spread(open_in_a, rises)
                    begun |= open_in_a & rises
                    seeds |= open_in_b & _down(equal, above, _EQUAL)
                seeds |= open_in_a & was_equal
                below = _carry(begun, _BEGUN)
            free = _spread(seeds | np.uint64(above & _SHRINKS != 0), rises) | falls
            grows, shrinks = falls | ~(free | rises), free & rises
            if has_blocks:
                below |= _carry(grows, _GROWS) | _carry(shrinks, _SHRINKS)
                scratch[WORKSPACE + column] = below | _carry(equal, _EQUAL) | _carry(~free, _PAID)
            grows, shrinks = _down(grows, above, _GROWS), _down(shrinks, above, _SHRINKS)
            rises, falls, was_equal = shrinks | ~(free | grows), free & grows, equal
            open_in_b = (open_in_b & grows) | (equal & _down(~free, above, _PAID))
        unmark(block, scratch)
        # Down the last column, from the length of `b` at the top to the answer at the bottom.
        unused = np.uint64(BLOCK - len(block))
        distance += popcount(rises << unused) - popcount(falls << unused)
    return distance


@inlined
def _differing(a: Chars, b: Chars) -> tuple[Chars, Chars]:
    """Both without the start and the end that they share, which need no edit."""
    start, end_a, end_b = 0, len(a), len(b)
    while start < min(end_a, end_b) and a[np.uint64(start)] == b[np.uint64(start)]:
        start += 1
    while start < min(end_a, end_b) and a[np.uint64(end_a - 1)] == b[np.uint64(end_b - 1)]:
        end_a, end_b = end_a - 1, end_b - 1
    return a[start:end_a], b[start:end_b]


@kernel
def _spread(seeds: np.uint64, runs: np.uint64) -> np.uint64:
    """Each seed, and the rows below it as far as one past the end of its run."""
    return (((seeds & runs) + runs) ^ runs) | seeds


@kernel
def _down(rows: np.uint64, above: np.uint64, flag: np.uint64) -> np.uint64:
    """Every row moved down by one; the first comes from the block above."""
    return (rows << ONE) | np.uint64(above & flag != 0)


@kernel
def _carry(rows: np.uint64, flag: np.uint64) -> np.uint64:
    """The last row, as a flag for the block below."""
    return (rows >> np.uint64(BLOCK - 1)) * flag
