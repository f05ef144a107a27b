"""Several blocking passes, united without ever holding all their pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samewise.blocking.keys import Blocks
from samewise.core.arrays import Indices, Rows
from samewise.core.pairs import Pairs, Shape
from samewise.core.protocols import Blocker
from samewise.core.threads import in_parallel
from samewise.kernels.blocks import share_a_block
from samewise.kernels.lookups import scatter
from samewise.kernels.ranges import runs


@dataclass(frozen=True)
class Pass:
    """A blocker's pairs, less those that an earlier rule made.

    A pair from a thinned block, or from a field's second variant, may still come twice.
    """

    blocker: Blocker
    # A row for each record, with its block under each rule.
    blocks: Indices
    earlier: int

    @property
    def count(self) -> int:
        return self.blocker.count

    def pairs(self, batch: slice) -> Pairs:
        pairs = self.blocker.pairs(batch)
        seen = share_a_block(self.blocks, self.earlier, *pairs) | (pairs.left == pairs.right)
        return pairs.take(np.flatnonzero(~seen))


@dataclass(frozen=True)
class Everything:
    shape: Shape

    @property
    def count(self) -> int:
        return self.shape.pairs

    def pairs(self, batch: slice) -> Pairs:
        lefts = np.arange(self.shape.left)
        firsts = lefts + 1 if self.shape.right is None else np.full_like(lefts, self.shape.left)
        return Pairs(*runs(firsts, self.shape.records - firsts).expand(batch))


@dataclass(frozen=True)
class Among:
    """A blocker over some of the records, with its pairs translated back."""

    blocker: Blocker
    rows: Rows

    @property
    def count(self) -> int:
        return self.blocker.count

    def pairs(self, batch: slice) -> Pairs:
        return self.blocker.pairs(batch).among(self.rows)


def unite(rules: Sequence[Blocks], others: Sequence[Blocker], shape: Shape) -> list[Blocker]:
    # No pass comes after the last one, to look up its blocks.
    consulted = rules if any(other.count for other in others) else rules[:-1]
    blocks = np.zeros((shape.records, len(consulted)), np.int32)

    in_parallel(
        lambda place: scatter(blocks[:, place], rules[place].order, rules[place].blocks),
        range(len(consulted)),
    )
    return [
        Pass(blocker, blocks, min(place, len(consulted)))
        for place, blocker in enumerate([*rules, *others])
    ]
