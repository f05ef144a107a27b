"""Pairs described by runs of partners, and made only when a batch of them is asked for."""

from typing import NamedTuple

import numpy as np

from samewise.core.arrays import Array, Offsets, Rows


class Runs(NamedTuple):
    """Position `owners[i]` is paired with consecutive positions that start at `firsts[i]`."""

    owners: Array
    firsts: Array
    # Run `i` makes the pairs numbered from `offsets[i]` up to `offsets[i + 1]`.
    offsets: Offsets

    @property
    def size(self) -> int:
        return int(self.offsets[-1])

    def expand(self, batch: slice) -> tuple[Rows, Rows]:
        low = np.searchsorted(self.offsets, batch.start, side="right") - 1
        high = np.searchsorted(self.offsets, batch.stop)
        lengths = np.diff(self.offsets[low : high + 1].clip(batch.start, batch.stop))
        shifts = self.firsts[low:high] - self.offsets[low:high]
        partners = np.arange(batch.start, batch.stop) + np.repeat(shifts, lengths)
        return np.repeat(self.owners[low:high].astype(np.int64), lengths), partners

    def pick(self, numbers: Rows) -> tuple[Array, Rows]:
        run = np.searchsorted(self.offsets, numbers, side="right") - 1
        return self.owners[run], self.firsts[run] + numbers - self.offsets[run]


def runs(firsts: Array, lengths: Array) -> Runs:
    """Pair each position `i` with the `lengths[i]` positions from `firsts[i]` on."""
    owners = np.flatnonzero(lengths > 0)
    offsets = np.zeros(len(owners) + 1, np.int64)
    np.cumsum(lengths[owners], out=offsets[1:])
    return Runs(owners.astype(np.int32), firsts[owners], offsets)


def within_groups(sizes: Rows) -> Runs:
    """Every pair inside each of some consecutive groups."""
    following = np.arange(1, sizes.sum() + 1)
    return runs(following, np.repeat(np.cumsum(sizes), sizes) - following)
