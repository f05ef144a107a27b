"""Jaro's similarity and Winkler's additions to it."""

import numpy as np

from samewise.core.arrays import Bools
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
    unmark,
)

PREFIX_WEIGHT = 0.1
LONGEST_PREFIX = 4
_BOOST_ABOVE = 0.7

# Which characters found a match, one bit each. The words of the two strings alternate.
_MATCHED_A, _MATCHED_B = np.int64(WORKSPACE), np.int64(WORKSPACE + 1)

# Winkler's characters that are often keyed, scanned or heard as one another.
SLIPS = (
    "AE AI AO AU EI EO EU IO IU OU EY IY IJ IL UV UW VW BV CG CK CQ GJ KX SX SZ EF MN OQ PR "
    "0O 0Q 1I 1L 2Z 5S 8B"
)
_SLIP_CREDIT = 0.3
_ASCII = 128


def _slip_table() -> Bools:
    table = np.zeros((_ASCII, _ASCII), np.bool_)
    for pair in f"{SLIPS} {SLIPS.lower()}".split():
        table[ord(pair[0]), ord(pair[1])] = True
    return table | table.T


_IS_SLIP = _slip_table()


@kernel
def jaro_winkler(a: Chars, b: Chars, scratch: Scratch) -> float:
    """Jaro's similarity with the usual boost for a common prefix."""
    return boost(jaro(a, b, scratch), a, b, PREFIX_WEIGHT)


@inlined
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
def forgiving_jaro(a: Chars, b: Chars, scratch: Scratch) -> float:
    """Jaro's similarity, with part of a match for each slip among the unmatched characters."""
    similarity = jaro(a, b, scratch)
    if similarity in (0.0, 1.0):
        return similarity
    slips = 0
    for i in range(len(a)):
        if a[i] >= _ASCII or scratch[_slot(_MATCHED_A, i)] & _bit(i):
            continue
        for j in range(len(b)):
            slot = _slot(_MATCHED_B, j)
            if b[j] < _ASCII and _IS_SLIP[a[i], b[j]] and not scratch[slot] & _bit(j):
                scratch[slot] |= _bit(j)
                slips += 1
                break
    return similarity + _SLIP_CREDIT * slips * (1 / len(a) + 1 / len(b)) / 3


@kernel
def _slot(string: np.int64, position: int) -> np.int64:
    return string + 2 * (position // BLOCK)


@kernel
def _bit(position: int) -> np.uint64:
    return ONE << np.uint64(position % BLOCK)


@inlined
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
            slot = _slot(_MATCHED_B, b_start)
            matched_b, bit = scratch[slot] if a_start else ZERO, ONE
            for step, char in enumerate(b[b_start : b_start + BLOCK]):
                window = (window << ONE) | np.uint64(abs(b_start + step - a_start) <= reach)
                free = ZERO if matched_b & bit else places(char, scratch) & window & ~matched_a
                matched_a |= free & ~(free - ONE)
                matched_b |= bit if free else ZERO
                bit <<= ONE
            scratch[slot] = matched_b
        scratch[_slot(_MATCHED_A, a_start)] = matched_a
        matches += popcount(matched_a)
        unmark(block, scratch)
    return matches


@inlined
def _out_of_order(a: Chars, b: Chars, matches: int, scratch: Scratch) -> int:
    """At how many places the matched characters of `a` and of `b`, read in order, differ."""
    count = a_start = b_start = 0
    left_a, left_b = scratch[_MATCHED_A], scratch[_MATCHED_B]
    for _ in range(matches):
        while not left_a:
            a_start += BLOCK
            left_a = scratch[_slot(_MATCHED_A, a_start)]
        while not left_b:
            b_start += BLOCK
            left_b = scratch[_slot(_MATCHED_B, b_start)]
        i = np.uint64(a_start + popcount(~left_a & (left_a - ONE)))
        j = np.uint64(b_start + popcount(~left_b & (left_b - ONE)))
        count += a[i] != b[j]
        left_a &= left_a - ONE
        left_b &= left_b - ONE
    return count
