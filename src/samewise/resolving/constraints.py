"""Cannot-link constraints: records that no entity may hold together, even through a chain.

There is one form. A record has a value for some keys, and an entity may not have two values for
one key. One row for each filing, one suffix for each person and a label that says no are all that.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samewise.core.arrays import Array, Bools, Rows
from samewise.core.pairs import Pairs
from samewise.kernels.graphs import connect_unless


@dataclass(frozen=True)
class CannotLink:
    # Three rows: a record, a key and its value there. Sorted by record, and then by key.
    marks: Array

    def forbids(self, records: int, pairs: Pairs) -> Bools:
        """Which of the pairs conflict by themselves."""
        return connect_unless(records, *pairs, self.marks, join=False)[1]

    def among(self, entities: Rows) -> "CannotLink":
        """The same constraint between entities, each of which has its records' marks."""
        marks = np.vstack([entities[self.marks[0]], self.marks[1:]])
        return CannotLink(np.ascontiguousarray(marks[:, np.lexsort(marks[1::-1])]))

    def close(self, records: int, links: Pairs) -> tuple[Rows, Bools]:
        """Follow the links in turn. Gives each record's entity, and the links that were refused."""
        return connect_unless(records, *links, self.marks)


def _marked(records: Array, keys: Array, values: Array) -> CannotLink:
    """`keys` must ascend within each record."""
    order = np.argsort(records, kind="stable")
    return CannotLink(np.stack([records[order], keys[order], values[order]], dtype=np.int64))


def unique_within(codes: Array) -> CannotLink:
    """No two records with the same code. A record whose code is -1 is free."""
    records = np.flatnonzero(codes >= 0)
    return _marked(records, codes[records], records)


def all_equal(codes: Array) -> CannotLink:
    """No two records with different codes. A record whose code is -1 is free."""
    records = np.flatnonzero(codes >= 0)
    return _marked(records, np.zeros_like(records), codes[records])


def between(pairs: Pairs) -> CannotLink:
    """Neither record of a pair with the other."""
    records = np.stack(pairs, axis=1).ravel()
    return _marked(records, np.arange(len(records)) // 2, records)


def together(constraints: Sequence[CannotLink]) -> CannotLink:
    """All of the constraints at once."""
    records, keys, values = np.concatenate([one.marks for one in constraints], axis=1)
    owners = np.repeat(np.arange(len(constraints)), [one.marks.shape[1] for one in constraints])
    return _marked(records, (owners << 40) | keys, values)
