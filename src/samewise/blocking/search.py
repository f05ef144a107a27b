"""Blocking by similarity, for text in which exact keys lose matches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, log

import numpy as np

from samewise.blocking.keys import KeyCodes, make_blocks
from samewise.core.arrays import Indices, Rows
from samewise.core.pairs import Pairs, Shape, concat, once_each, ordered
from samewise.core.threads import batches, in_parallel
from samewise.fields.column import Column
from samewise.kernels.hashing import mix
from samewise.kernels.ranges import within_groups
from samewise.kernels.search import draw_canopies, nearest
from samewise.kernels.strings import pack
from samewise.kernels.vectors import WORDS_AND_PAIRS, Vectors, cosine, shared_tokens, vectorise

_WIDEST_CANOPY = 50
_MOST_HASHES = 128


@dataclass(frozen=True)
class Listed:
    """Pairs that are already made."""

    listed: Pairs

    @property
    def count(self) -> int:
        return self.listed.size

    def pairs(self, batch: slice) -> Pairs:
        return self.listed.take(batch)


def listed(found: Sequence[Pairs], shape: Shape) -> Listed:
    pairs = concat(found)
    if shape.right is not None:
        pairs = pairs.take((pairs.left < shape.left) & (pairs.right >= shape.left))
    return Listed(pairs.take(once_each(pairs)))


def _vectors(column: Column, gram: int) -> tuple[Vectors, Indices]:
    """Vectors of only the values that the rows have, and each row's."""
    used = column.counts() > 0
    codes = column.spread(np.cumsum(used, dtype=np.int32) - 1, -1)
    return vectorise(pack(column.values.filter(used), narrow=True), gram), codes


def _effort(rows: int) -> int:
    return int(np.clip(1e8 / max(rows, 1), 500, 20_000))


def _gram(rows: int) -> int:
    """Among many texts no trigram is rare, so longer runs have to lead the search."""
    return 3 if rows < 30_000 else 5


def top_k(text: Column, shape: Shape, count: int = 10) -> Iterator[Pairs]:
    """Each record with the `count` whose n-grams are most like its own, by TF-IDF cosine.

    `text` may have several rows for each record, a variant at a time.
    """
    vectors, codes = _vectors(text, _gram(len(text.codes)))
    owners = np.arange(len(codes)) % max(shape.records, 1)
    left, right = np.flatnonzero(owners < shape.left), np.flatnonzero(owners >= shape.left)
    for asking, among in [(left, left)] if shape.right is None else [(left, right), (right, left)]:
        near = nearest(vectors, codes[asking], codes[among], count, _effort(len(codes)))
        query, rank = np.nonzero(near >= 0)
        yield ordered(owners[asking][query], owners[among][near[query, rank]])


def minhash(text: Column, shape: Shape, least: float = 0.3) -> Iterator[Pairs]:
    """Records whose words and word pairs have a Jaccard similarity of at least `least`.

    Locality-sensitive hashing finds a pair at the threshold 19 times in 20, and more above it.
    """
    vectors, codes = _vectors(text, WORDS_AND_PAIRS)
    sizes = np.diff(vectors.offsets)

    def bands(rows: int) -> int:
        return ceil(log(0.05) / log(1 - min(least**rows, 0.95)))

    # More hashes in a band make fewer chance pairs, but more bands are then needed.
    rows = max((r for r in range(2, 9) if r * bands(r) <= _MOST_HASHES), default=1)

    def band(number: int) -> Pairs:
        keys = []
        for seed in range(number * rows, (number + 1) * rows):
            hashes = mix(np.full(len(vectors.tokens), seed, np.uint64), vectors.tokens) >> 33
            lowest = np.minimum.reduceat(hashes, vectors.offsets[:-1]).astype(np.int32)
            keys.append(KeyCodes(np.append(lowest, np.int32(-1))[codes][None], ""))
        blocks, kept = make_blocks(keys, shape), []
        for pairs in map(blocks.pairs, batches(blocks.count)):
            a, b = codes[pairs.left], codes[pairs.right]
            shared = shared_tokens(vectors, a, b)
            kept.append(pairs.take(shared >= least * (sizes[a] + sizes[b] - shared) - 1e-9))
        return concat(kept)

    yield from in_parallel(band, range(min(bands(rows), _MOST_HASHES) if len(sizes) else 0))


def canopies(text: Column, shape: Shape, loose: float = 0.4, tight: float = 0.8) -> Iterator[Pairs]:
    """The pairs inside overlapping canopies, by the TF-IDF cosine of n-grams.

    A record within `loose` of a centre is under its canopy; one within `tight` is no centre itself.
    """
    vectors, codes = _vectors(text, _gram(len(text.codes)))
    near: Rows = nearest(vectors, codes, codes, _WIDEST_CANOPY, _effort(len(codes)))
    near_codes = np.append(codes, np.int32(-1))[near.ravel()]
    alike = cosine(vectors, np.repeat(codes, _WIDEST_CANOPY), near_codes).reshape(near.shape)
    centres = draw_canopies(np.where(alike >= tight, near, -1))
    members = np.column_stack([centres, np.where(alike >= loose, near, -1)[centres]])
    inside = within_groups((members >= 0).sum(axis=1))
    flat = members[members >= 0]
    for batch in batches(inside.size, 1 << 22):
        pairs = ordered(*(flat[places] for places in inside.expand(batch)))
        yield pairs.take(once_each(pairs))
