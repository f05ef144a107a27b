"""Jaro's similarity and Winkler's additions to it."""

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
    unmark,
)

PREFIX_WEIGHT = 0.1
LONGEST_PREFIX = 4
_BOOST_ABOVE = 0.7

# Which characters found a match, one bit each. The words of the two strings alternate.
_MATCHED_A, _MATCHED_B = WORKSPACE, WORKSPACE + 1


@kernel
def jaro_winkler(a: Chars, b: Chars, scratch: Scratch) -> float:
    """Jaro's similarity with the usual boost for a common prefix."""
    return boost(jaro(a, b, scratch), a, b, PREFIX_WEIGHT)


@kernel
def boost(similarity: float, a: Chars, b: Chars, weight: float) -> float:
    """Close `weight` of the gap to 1 for each character of the common prefix."""
    if similarity <= _BOOST_ABOVE:
        return similarity
    prefix, limit = 0, min(len(a), len(b), LONGEST_PREFIX)
    while prefix < limit and a[prefix] == b[prefix]:
        prefix += 1
    return similarity + prefix * weight * (1 - similarity)


@kernel
def jaro(a: Chars, b: Chars, scratch: Scratch) -> float:
    """Jaro's similarity; 1 for two empty strings."""
    matches = _match(a, b, scratch)
    if matches == 0:
        return 1.0 if len(a) + len(b) == 0 else 0.0
    in_order = matches - _out_of_order(a, b, matches, scratch) // 2
    return (matches / len(a) + matches / len(b) + in_order / matches) / 3


@kernel
def _match(a: Chars, b: Chars, scratch: Scratch) -> int:
    """Give each character of `b` the first free equal one of `a` within reach, and count them."""
    reach = max(max(len(a), len(b)) // 2 - 1, 0)
    matches = 0
    for a_start in range(0, len(a), BLOCK):
        block = a[a_start : a_start + BLOCK]
        mark(block, scratch)
        # The part of the block within reach, one step before `b` begins.
        ahead = max(reach - a_start, 0)
        window = (ONE << np.uint64(ahead)) - ONE if ahead < BLOCK else ~ZERO
        matched_a = ZERO
        for b_start in range(0, len(b), BLOCK):
            slot = _MATCHED_B + 2 * (b_start // BLOCK)
            matched_b, bit = scratch[slot] if a_start else ZERO, ONE
            for step, char in enumerate(b[b_start : b_start + BLOCK]):
                window = (window << ONE) | np.uint64(abs(b_start + step - a_start) <= reach)
                free = ZERO if matched_b & bit else places(char, scratch) & window & ~matched_a
                matched_a |= free & ~(free - ONE)
                matched_b |= bit if free else ZERO
                bit <<= ONE
            scratch[slot] = matched_b
        scratch[_MATCHED_A + 2 * (a_start // BLOCK)] = matched_a
        matches += popcount(matched_a)
        unmark(block, scratch)
    return matches


@kernel
def _out_of_order(a: Chars, b: Chars, matches: int, scratch: Scratch) -> int:
    """At how many places the matched characters of `a` and of `b`, read in order, differ."""
    count = a_block = b_block = 0
    left_a, left_b = scratch[_MATCHED_A], scratch[_MATCHED_B]
    for _ in range(matches):
        while not left_a:
            a_block += 1
            left_a = scratch[_MATCHED_A + 2 * a_block]
        while not left_b:
            b_block += 1
            left_b = scratch[_MATCHED_B + 2 * b_block]
        i = a_block * BLOCK + popcount(~left_a & (left_a - ONE))
        j = b_block * BLOCK + popcount(~left_b & (left_b - ONE))
        count += a[i] != b[j]
        left_a &= left_a - ONE
        left_b &= left_b - ONE
    return count
