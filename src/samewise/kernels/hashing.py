"""Hashes that stay the same across versions and machines, and integer codes made from them."""

from collections.abc import Iterable, Sequence
from zlib import crc32

import numpy as np
import polars as pl

from samewise.core.arrays import Array, Hashes, Indices, Offsets
from samewise.core.threads import BATCH, batches, in_parallel
from samewise.kernels.compiling import AHEAD, kernel, prefetch
from samewise.kernels.strings import utf8

_C1, _C2 = np.uint64(0x87C37B91114253D5), np.uint64(0x4CF5AD432745937F)
_FEW = 1 << 17


def murmur3(values: pl.Series) -> Hashes:
    """MurmurHash3 (x64, 128 bits, seed 0) of each string's UTF-8 bytes: two words a row.

    Both are 0 for an empty string or a null.
    """
    hashes = np.empty((len(values), 2), np.uint64)
    parts = batches(len(values), 4 * BATCH)
    in_parallel(lambda rows: _murmur3(*utf8(values[rows]), hashes[rows]), parts)
    return hashes


def mix(hashes: Hashes, values: Array) -> Hashes:
    """Fold one more integer of 32 bits into each hash."""
    hashes = hashes.astype(np.uint64)
    _mix(hashes, np.require(values, np.int32, ["C", "W"]))
    return hashes


def mixed(rows: int, columns: Iterable[Array]) -> Hashes:
    """One hash for each row of some columns of 32-bit integers."""
    hashes = np.zeros(rows, np.uint64)
    for column in columns:
        _mix(hashes, np.require(column, np.int32, ["C", "W"]))
    return hashes


def keyed(columns: Sequence[Indices]) -> Hashes:
    """`mixed` for columns of codes, but 0 where any of them is missing."""
    hashes = np.empty(len(columns[0]), np.uint64)
    for place, column in enumerate(columns):
        _key(hashes, np.require(column, np.int32, ["C", "W"]), place == 0)
    return hashes


def chained(name: str, *columns: Hashes) -> Hashes:
    """One hash for each row of `columns`, different under each name; 0 where any column has 0."""
    hashes = np.full(len(columns[0]), 1 + crc32(name.encode()), np.uint64)
    for column in columns:
        _chain(hashes, column)
    return hashes


def factorize(hashes: Hashes, *, gaps: bool = False) -> tuple[Indices, Indices]:
    """Number the distinct hashes in order of appearance: each row's code, each code's first row.

    With `gaps`, a hash of 0 is a missing value, whose code is -1.
    """
    hashes = np.require(hashes, requirements=["C", "W"])
    codes, firsts = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32)
    # Most columns have few values, and a table for those stays in the cache.
    for most in (min(len(hashes), _FEW), len(hashes)):
        slots = np.full(1 << (3 * most // 2 + 1).bit_length(), -1, np.int32)
        known = np.empty(most, np.uint64)
        if (count := _factorize(hashes, gaps, slots, known, codes, firsts)) >= 0:
            break
    return codes, firsts[:count].copy()


@kernel
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(33))) * np.uint64(0xFF51AFD7ED558CCD)
    word = (word ^ (word >> np.uint64(33))) * np.uint64(0xC4CEB9FE1A85EC53)
    return word ^ (word >> np.uint64(33))


@kernel
def folded(word: np.uint64, value: np.uint64) -> np.uint64:
    return scramble(word * _C1 + value + _C2)


@kernel
def _rotate(word: np.uint64, bits: int) -> np.uint64:
    return (word << np.uint64(bits)) | (word >> np.uint64(64 - bits))


@kernel
def _word(data: Array, start: int, end: int) -> np.uint64:
    word = np.uint64(0)
    for at in range(min(end, start + 8) - 1, start - 1, -1):
        word = (word << np.uint64(8)) | np.uint64(data[at])
    return word


@kernel
def _murmur3(data: Array, offsets: Offsets, out: Hashes) -> None:
    for row in range(len(out)):
        start, end = offsets[row], offsets[row + 1]
        low = high = np.uint64(0)
        for at in range(start, end, 16):
            whole_block = at + 16 <= end
            low ^= _rotate(_word(data, at, end) * _C1, 31) * _C2
            if whole_block:
                low = (_rotate(low, 27) + high) * np.uint64(5) + np.uint64(0x52DCE729)
            high ^= _rotate(_word(data, at + 8, end) * _C2, 33) * _C1
            if whole_block:
                high = (_rotate(high, 31) + low) * np.uint64(5) + np.uint64(0x38495AB5)
        high ^= np.uint64(end - start)
        low = (low ^ np.uint64(end - start)) + high
        low, high = scramble(low), scramble(high + low)
        out[row, 0] = low + high
        out[row, 1] = low + high + high


@kernel
def _mix(hashes: Hashes, values: Indices) -> None:
    for row in range(len(hashes)):
        hashes[row] = folded(hashes[row], np.uint64(values[row]))


@kernel
def _key(hashes: Hashes, codes: Indices, first: bool) -> None:
    for row in range(len(hashes)):
        so_far = np.uint64(0) if first else hashes[row]
        filled = (first | (so_far != 0)) & (codes[row] >= 0)
        hashes[row] = folded(so_far, np.uint64(codes[row])) * np.uint64(filled)


@kernel
def _chain(hashes: Hashes, more: Hashes) -> None:
    for row in range(len(hashes)):
        hashes[row] = folded(hashes[row], more[row]) if hashes[row] and more[row] else np.uint64(0)


@kernel
def _factorize(
    hashes: Hashes, gaps: bool, slots: Indices, known: Hashes, codes: Indices, firsts: Indices
) -> int:
    """The number of distinct hashes; -1 if they outnumber the places in `known`."""
    count, last_slot, last = 0, len(slots) - 1, len(hashes) - 1
    for row in range(len(hashes)):
        prefetch(slots, _slot(hashes[min(row + 2 * AHEAD, last)], last_slot))
        prefetch(known, np.int64(slots[_slot(hashes[min(row + AHEAD, last)], last_slot)]))
        if gaps and hashes[row] == 0:
            codes[row] = -1
            continue
        slot = _slot(hashes[row], last_slot)
        while slots[slot] >= 0 and known[slots[slot]] != hashes[row]:
            slot = (slot + 1) & last_slot
        if slots[slot] < 0:
            if count == len(known):
                return -1
            slots[slot], known[count], firsts[count] = count, hashes[row], row
            count += 1
        codes[row] = slots[slot]
    return count


@kernel
def _slot(word: np.uint64, last_slot: int) -> np.int64:
    return np.int64(word >> np.uint64(1)) & last_slot
