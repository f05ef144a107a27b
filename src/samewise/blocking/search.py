"""Blocking by similarity: each record is paired with those whose text is most like its own."""

from dataclasses import dataclass

import numpy as np

from samewise.core.arrays import Rows
from samewise.core.pairs import Pairs, Shape, concat, once_each, ordered
from samewise.fields.cleaned import Cleaned
from samewise.kernels.search import nearest
from samewise.kernels.strings import pack
from samewise.kernels.vectors import vectorise

_NEIGHBOURS = 10


@dataclass(frozen=True)
class Listed:
    """Pairs that are already made."""

    listed: Pairs

    @property
    def count(self) -> int:
        return self.listed.size

    def pairs(self, batch: slice) -> Pairs:
        return self.listed.take(batch)


def search(fields: list[Cleaned], rows: Rows, shape: Shape) -> Listed:
    """The pairs found in any of the fields, as positions in `rows`."""
    effort = int(np.clip(1e9 / max(len(rows), 1), 1000, 20_000))
    left, right = slice(0, shape.left), slice(shape.left, None)
    directions = [(left, left)] if shape.right is None else [(left, right), (right, left)]
    found = []
    for field in fields:
        column = field.parts[field.kind.search or ""]
        codes = column.codes.reshape(field.variants, -1).take(rows, axis=1)
        used, inverse = np.unique(np.append(-1, codes), return_inverse=True)
        codes = (inverse[1:] - 1).astype(np.int32).reshape(codes.shape)
        vectors = vectorise(pack(column.values.gather(used[1:])), 3)
        places = np.broadcast_to(np.arange(len(rows)), codes.shape)
        for asking, among in directions:
            queries, targets = codes[:, asking].ravel(), codes[:, among].ravel()
            near = nearest(vectors, queries, targets, _NEIGHBOURS, effort)
            query, rank = np.nonzero(near >= 0)
            owners = places[:, among].ravel()[near[query, rank]]
            found.append(ordered(places[:, asking].ravel()[query], owners))
    pairs = concat(found)
    return Listed(pairs.take(once_each(pairs)))
