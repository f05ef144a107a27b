"""Distances that count edits."""

import numpy as np

from samewise.kernels.compiling import kernel, popcount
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

__all__ = ["levenshtein", "osa", "scratch_for"]

_TWO, _TOP = np.uint64(2), np.uint64(BLOCK - 1)


@kernel
def levenshtein(a: Chars, b: Chars, scratch: Scratch) -> int:
    """The fewest insertions, deletions and substitutions that turn `a` into `b`."""
    return _count_edits(a, b, ZERO, scratch)


@kernel
def osa(a: Chars, b: Chars, scratch: Scratch) -> int:
    """Optimal string alignment: neighbours may also swap, but are then not edited again."""
    return _count_edits(a, b, ~ZERO, scratch)


@kernel
def _count_edits(a: Chars, b: Chars, may_swap: np.uint64, scratch: Scratch) -> int:
    """Myers' bit-vector algorithm, with Hyyrö's term for swaps.

    The table of distances has a row for each character of `a` and a column for each of `b`.
    Neighbouring cells differ by at most one, so a column of 64 rows is two words: where it rises
    and where it falls. Each block of rows leaves three bits a column for the block below.
    """
    distance = len(b)
    for start in range(0, len(a), BLOCK):
        block = a[start : start + BLOCK]
        mark(block, scratch)
        last_row = ONE << np.uint64(len(block) - 1)
        distance = start + len(block)
        rises, falls, free, previous = ~ZERO, ZERO, ZERO, ZERO
        for column, char in enumerate(b):
            carry = scratch[WORKSPACE + column] if start else ONE
            grows_above, shrinks_above = carry & ONE, (carry >> ONE) & ONE
            equal = places(char, scratch)
            half_swapped = equal & ~free
            swapped = ((half_swapped << ONE) | (carry >> _TWO)) & previous
            seeds = equal | shrinks_above
            # The cells that cost no more than their neighbour up and to the left.
            free = (((seeds & rises) + rises) ^ rises) | seeds | falls | swapped
            grows, shrinks = falls | ~(free | rises), free & rises
            distance += popcount(grows & last_row) - popcount(shrinks & last_row)
            if len(a) > BLOCK:
                scratch[WORKSPACE + column] = (
                    (grows >> _TOP) | (shrinks >> _TOP) << ONE | (half_swapped >> _TOP) << _TWO
                )
            grows, shrinks = (grows << ONE) | grows_above, (shrinks << ONE) | shrinks_above
            rises, falls = shrinks | ~(free | grows), free & grows
            previous = equal & may_swap
        unmark(block, scratch)
    return distance
