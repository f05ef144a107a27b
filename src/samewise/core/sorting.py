"""Putting many whole numbers in order."""

import numpy as np

from samewise.core.arrays import Array, Indices, Rows


def order_of(numbers: Array) -> Rows:
    """A stable `argsort` of numbers from 0 up, several times as fast.

    Each number's high bits share a word with its place, and only words are sorted.
    """
    bits = len(numbers).bit_length()
    dropped = max(int(numbers.max(initial=0)).bit_length() + bits - 64, 0)
    words = numbers.astype(np.uint64)
    words >>= dropped
    words <<= bits
    words |= np.arange(len(words), dtype=np.uint64)
    words.sort()
    order = (words & (1 << bits) - 1).view(np.int64)
    if dropped:
        words >>= bits
        same = np.concatenate([[False], words[1:] == words[:-1], [False]])
        tied = np.flatnonzero(same[1:] | same[:-1])
        order[tied] = order[tied][np.argsort(numbers[order[tied]], kind="stable")]
    return order


def places_after(order: Array) -> Indices:
    """Where each item stands once the items are put in this order."""
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order), dtype=np.int32)
    return places
