"""Entity ids, which depend on an entity's members and on nothing else."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from samewise.core.arrays import Hashes, Rows
from samewise.core.threads import batches, in_parallel
from samewise.kernels.hashing import murmur3
from samewise.kernels.lookups import add_rows, fetch
from samewise.tables import as_text


def entity_ids(entities: Rows, identities: Hashes) -> pl.Series:
    """For each row, the sum of its entity's members' hashes, word by word, as 32 hex digits."""
    used = np.bincount(entities) > 0
    entities = fetch(np.cumsum(used) - 1, entities)
    sums = np.zeros((used.sum(), 2), np.uint64)
    add_rows(sums, entities, np.require(identities, requirements=["C", "W"]))
    texts = in_parallel(lambda batch: digits(sums[batch]), batches(len(sums)))
    # An entity's rows share one copy of its id.
    return pl.concat(texts, rechunk=True).gather(entities)


def digits(hashes: Hashes) -> pl.Series:
    """Hashes of two words each, as 32 hex digits."""
    text = hashes.astype(">u8", order="C").tobytes().hex(",", 16)
    return pl.Series([text]).str.split(",").explode().head(len(hashes))


def row_hashes(columns: Iterable[pl.Series], rows: int) -> Hashes:
    """Two words for what each row says, whatever the order, types and gaps of its columns."""
    hashes = np.zeros((rows, 2), np.uint64)
    for column in columns:
        text = as_text(column).alias("").str.strip_chars().replace("", None)
        hashes += murmur3(f"{column.name}\x1f" + text)
    return hashes
