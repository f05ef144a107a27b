"""The records and pairs that a model is fitted on. Their number is bounded."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samewise.blocking.keys import KeyCodes, Keys, make_blocks
from samewise.core.arrays import Array, Bools, Floats, Indices, Rows
from samewise.core.pairs import Pairs, Shape, concat, once_each, ordered, places_in
from samewise.core.protocols import Blocker, Outcomes
from samewise.core.sorting import order_of
from samewise.core.threads import batches, in_parallel
from samewise.kernels.hashing import mix
from samewise.resolving.competition import between_groups

_RANDOM_PAIRS = 60_000


@dataclass(frozen=True)
class Sample:
    """Compared pairs that stand for all the pairs of a job."""

    shape: Shape
    # The candidates, which come first in `outcomes`. Random pairs follow.
    pairs: Pairs
    outcomes: Outcomes
    # How many pairs each random one stands for.
    random_weight: float
    # How alike each candidate's records are as whole texts, where that ranks rivals.
    likeness: Floats | None = None
    # For each record, a group of which no entity has two.
    apart: Indices | None = None
    # For each candidate, 1 or 0 where a label says whether it is a match, and otherwise -1.
    known: Array | None = None
    # The outcomes of labelled matches that are no candidates.
    beyond: Outcomes | None = None
    # For each comparison, how many of all the pairs are known to agree fully, at the least.
    equal: Floats | float = 0.0

    @cached_property
    def rivals(self) -> Pairs:
        """The candidates, with ends that are equal where they compete."""
        return self.pairs if self.apart is None else between_groups(self.pairs, self.apart)


def _draws(places: Rows, seed: int) -> Rows:
    return (mix(np.full(len(places), seed, np.uint64), places) >> 1).astype(np.int64)


def evenly(count: int, most: int) -> Rows:
    """The places of at most `most` among `count` items, in order."""
    return np.sort(np.argsort(_draws(np.arange(count), 3))[:most])


def sample_shares(shape: Shape) -> tuple[float, float]:
    """Of each side, enough to hold thousands of matches, whose number falls with its square."""
    most = 100 * shape.left**0.5
    if shape.right is not None:
        # A small table may have few partners in a large one, so neither is thinned much.
        sides = (shape.left, shape.right)
        most = 100 * max(sides) ** 0.5 * min(5, max(sides) / max(min(sides), 1))
    return most / max(shape.left, 1), most / (shape.right or 1)


def drawn(shape: Shape, records: Rows) -> Bools:
    """Which of some records are in the sample."""
    return _draws(records, 0) < np.where(records < shape.left, *sample_shares(shape)) * 2.0**63


def sample_records(shape: Shape) -> Rows:
    return np.flatnonzero(drawn(shape, np.arange(shape.records)))


def all_pairs(blockers: list[Blocker]) -> Pairs:
    work = [(blocker, batch) for blocker in blockers for batch in batches(blocker.count)]
    pairs = concat(in_parallel(lambda job: job[0].pairs(job[1]), work))
    return pairs.take(once_each(pairs))


def random_pairs(shape: Shape, but: Pairs) -> Pairs:
    """Pairs drawn evenly from all but the given ones, which are in order."""
    turns = np.arange(_RANDOM_PAIRS if but.size < shape.pairs else 0)
    one = _draws(turns, 1) % max(shape.left, 1)
    if shape.right is None:
        other = (one + 1 + _draws(turns, 2) % max(shape.left - 1, 1)) % max(shape.left, 1)
    else:
        other = shape.left + _draws(turns, 2) % max(shape.right, 1)
    pairs = ordered(one, other)
    pairs = pairs.take(order_of(pairs.packed()))
    return pairs.take(places_in(but.packed(), pairs.packed()) < 0)


def probing_pairs(keys: Keys, shape: Shape) -> dict[str, Pairs]:
    """For each field, some pairs that agree on one of its keys and were picked for nothing else."""

    def probe(key: KeyCodes) -> Pairs:
        blocks = make_blocks([key], shape)
        starts = np.arange(0, blocks.count, max(blocks.count // 100, 20))
        numbers = (starts[:, None] + np.arange(20)).ravel()
        return blocks.numbered(numbers[numbers < blocks.count])

    firsts = {key.field: key for key in reversed(list(keys.values()))}
    return dict(zip(firsts, in_parallel(probe, firsts.values()), strict=True))
