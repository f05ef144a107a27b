"""Nearest neighbours by cosine, through an inverted index."""

import numpy as np

from samewise.core.arrays import Array, Indices, Offsets, Rows
from samewise.core.threads import batches, in_parallel
from samewise.kernels.compiling import kernel
from samewise.kernels.ranges import runs
from samewise.kernels.vectors import Vectors


def nearest(vectors: Vectors, queries: Indices, targets: Indices, count: int, effort: int) -> Rows:
    """For each row of `vectors` in `queries`, the positions in `targets` of its `count` nearest.

    A query follows its rarest tokens until it has met `effort` targets, so the search is linear in
    the number of queries. Places that stay empty hold -1.
    """
    lengths = np.append(np.diff(vectors.offsets), 0)[targets]
    entries = runs(vectors.offsets[targets], lengths)
    owners, places = entries.expand(slice(0, entries.size))
    tokens = vectors.tokens[places]
    order = np.sort((tokens.astype(np.int64) << 32) | np.arange(len(tokens))) & 0xFFFFFFFF
    sizes = np.bincount(tokens, minlength=vectors.tokens.max(initial=0) + 1)
    index = Vectors(
        owners[order].astype(np.int32), vectors.weights[places[order]], np.append(0, sizes.cumsum())
    )
    found = np.full((len(queries), count), -1)

    def look_up(batch: slice) -> None:
        scores, met = np.zeros(len(targets), np.float32), np.empty(effort + 1, np.int32)
        _nearest(*vectors, *index, queries[batch], scores, met, np.empty(count), found[batch])

    in_parallel(look_up, batches(len(queries), max(1024, len(queries) // 64)))
    return found


@kernel
def _nearest(
    tokens: Indices,
    weights: Array,
    offsets: Offsets,
    holders: Indices,
    held_weights: Array,
    held_offsets: Offsets,
    queries: Indices,
    scores: Array,
    met: Indices,
    best: Array,
    out: Rows,
) -> None:
    last = len(best) - 1
    for row in range(len(queries)):
        if queries[row] < 0:
            continue
        seen, effort = 0, len(met) - 1
        for at in range(offsets[queries[row]], offsets[queries[row] + 1]):
            start, end = held_offsets[tokens[at]], held_offsets[tokens[at] + 1]
            effort -= end - start
            if effort < 0:
                break
            for entry in range(start, end):
                met[seen] = holders[entry]
                seen += scores[holders[entry]] == 0
                scores[holders[entry]] += weights[at] * held_weights[entry]
        for place in range(last + 1):
            best[place] = 0
        for target in met[:seen]:
            score, place = scores[target], last
            scores[target] = 0
            if score > best[last]:
                while place > 0 and score > best[place - 1]:
                    best[place], out[row, place] = best[place - 1], out[row, place - 1]
                    place -= 1
                best[place], out[row, place] = score, target
