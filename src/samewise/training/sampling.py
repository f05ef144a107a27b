"""The records and pairs that a model is fitted on. Their number is bounded."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samewise.blocking.keys import Keys, make_blocks
from samewise.core.arrays import Array, Floats, Indices, Rows
from samewise.core.pairs import Pairs, Shape, concat, once_each, ordered, places_in
from samewise.core.protocols import Blocker, Outcomes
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

    @cached_property
    def rivals(self) -> Pairs:
        """The candidates, with ends that are equal where they compete."""
        return self.pairs if self.apart is None else between_groups(self.pairs, self.apart)


def _draws(count: int, seed: int) -> Rows:
    return (mix(np.full(count, seed, np.uint64), np.arange(count)) >> 1).astype(np.int64)


def evenly(count: int, most: int) -> Rows:
    """The places of at most `most` among `count` items, in order."""
    return np.sort(np.argsort(_draws(count, 3))[:most])


def sample_records(shape: Shape) -> Rows:
    """Enough records to hold thousands of matches, whose number falls with the sample's square."""
    if shape.right is None:
        shares = np.full(shape.left, 100 / max(shape.left, 1) ** 0.5)
    else:
        # A small table may have few partners in a large one, so neither is thinned much.
        sides = (shape.left, shape.right)
        most = 100 * max(sides) ** 0.5 * min(5, max(sides) / max(min(sides), 1))
        shares = np.repeat([most / max(side, 1) for side in sides], sides)
    return np.flatnonzero(_draws(shape.records, 0) < shares * 2.0**63)


def all_pairs(blockers: list[Blocker]) -> Pairs:
    work = [(blocker, batch) for blocker in blockers for batch in batches(blocker.count)]
    pairs = concat(in_parallel(lambda job: job[0].pairs(job[1]), work))
    return pairs.take(once_each(pairs))


def random_pairs(shape: Shape, but: Pairs) -> Pairs:
    """Pairs drawn evenly from all but the given ones, which are in order."""
    count = _RANDOM_PAIRS if but.size < shape.pairs else 0
    one = _draws(count, 1) % max(shape.left, 1)
    if shape.right is None:
        other = (one + 1 + _draws(count, 2) % max(shape.left - 1, 1)) % max(shape.left, 1)
    else:
        other = shape.left + _draws(count, 2) % max(shape.right, 1)
    drawn = ordered(one, other)
    drawn = drawn.take(np.argsort(drawn.packed()))
    return drawn.take(places_in(but.packed(), drawn.packed()) < 0)


def probing_pairs(keys: Keys, shape: Shape) -> dict[str, Pairs]:
    """For each field, some pairs that agree on one of its keys and were picked for nothing else."""
    found = {}
    for field, key in {key.field: key for key in reversed(list(keys.values()))}.items():
        blocks = make_blocks([key], shape)
        step = max(blocks.count // 100, 20)
        runs = (
            slice(start, min(start + 20, blocks.count)) for start in range(0, blocks.count, step)
        )
        found[field] = concat(map(blocks.pairs, runs))
    return found
