"""Entity ids, which depend on an entity's members and on nothing else."""

from binascii import hexlify

import numpy as np
import polars as pl

from samewise.core.arrays import Hashes, Rows


def entity_ids(entities: Rows, identities: Hashes) -> pl.Series:
    """For each row, the sum of its entity's members' hashes, word by word, as 32 hex digits."""
    used = np.bincount(entities) > 0
    entities = (np.cumsum(used) - 1)[entities]
    sums = np.zeros((2, used.sum()), np.uint64)
    for word, members in zip(sums, identities.T, strict=True):
        np.add.at(word, entities, members)
    digits = np.frombuffer(hexlify(sums.T.astype(">u8").tobytes()), "S32")
    return pl.Series(digits, dtype=pl.Binary).cast(pl.String).gather(entities)
