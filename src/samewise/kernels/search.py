"""Nearest neighbours by cosine, through an inverted index."""

import numpy as np

from samewise.core.arrays import Array, Bools, Indices, Offsets, Rows
from samewise.core.threads import batches, in_parallel
from samewise.kernels.compiling import kernel
from samewise.kernels.vectors import Vectors


def nearest(vectors: Vectors, queries: Indices, targets: Indices, count: int, effort: int) -> Rows:
    """For each row of `vectors` in `queries`, the positions in `targets` of its `count` nearest.

    A query follows its rarest tokens until it has met `effort` targets, so the search is linear in
    the number of queries. Places that stay empty hold -1.
    """
    ends = np.zeros(vectors.tokens.max(initial=0) + 3, np.int64)
    size = np.append(np.diff(vectors.offsets), 0)[targets].sum()
    index = Vectors(np.empty(size, np.int32), np.empty(size, np.float32), ends)
    _invert(*vectors, targets, *index)
    found = np.full((len(queries), count), -1)

    def look_up(batch: slice) -> None:
        scores, met = np.zeros(len(targets), np.float32), np.empty(effort + 1, np.int32)
        _nearest(*vectors, *index, queries[batch], scores, met, np.empty(count), found[batch])

    in_parallel(look_up, batches(len(queries), max(1024, len(queries) // 64)))
    return found


def draw_canopies(tight: Rows) -> Rows:
    """The rows that become centres in turn, unless an earlier centre lists them in `tight`."""
    centres = np.ones(len(tight) + 1, bool)
    _draw_canopies(tight, centres)
    return np.flatnonzero(centres[:-1])


@kernel
def _draw_canopies(tight: Rows, centres: Bools) -> None:
    for row in range(len(tight)):
        for other in tight[row, : tight.shape[1] * centres[row]]:
            if other > row:
                centres[other] = False


@kernel
def _invert(
    tokens: Indices,
    weights: Array,
    offsets: Offsets,
    targets: Indices,
    holders: Indices,
    held_weights: Array,
    ends: Offsets,
) -> None:
    """List each token's targets, by a counting sort."""
    for row in targets:
        for at in range(offsets[row], offsets[row + 1] if row >= 0 else 0):
            ends[tokens[at] + 2] += 1
    for token in range(1, len(ends)):
        ends[token] += ends[token - 1]
    for target, row in enumerate(targets):
        for at in range(offsets[row], offsets[row + 1] if row >= 0 else 0):
            entry = ends[tokens[at] + 1]
            holders[entry], held_weights[entry] = target, weights[at]
            ends[tokens[at] + 1] += 1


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
