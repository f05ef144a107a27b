"""Nearest neighbours by cosine, through an inverted index."""

import numpy as np

from samewise.core.arrays import Array, Bools, Indices, Offsets, Rows
from samewise.core.threads import batches, in_parallel
from samewise.kernels.compiling import inlined, kernel, prefetch
from samewise.kernels.vectors import Vectors, fetch_ahead

_FETCHED = 48


def nearest(vectors: Vectors, queries: Indices, targets: Indices, count: int, effort: int) -> Rows:
    """For each row of `vectors` in `queries`, the positions in `targets` of its `count` nearest.

    A query follows its rarest tokens until it has met `effort` targets, so the search is linear in
    the number of queries. Places that stay empty hold -1.
    """
    ends = np.zeros(vectors.tokens.max(initial=0) + 3, np.int64)
    size = np.append(np.diff(vectors.offsets), 0)[targets].sum()
    # A holder and its weight lie side by side, to share a cache line.
    entries = np.empty((size, 2), np.int32)
    index = Vectors(entries[:, 0], entries.view(np.float32)[:, 1], ends)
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


@inlined
def _fetch_lists_ahead(
    tokens: Indices, offsets: Offsets, holders: Indices, starts: Offsets, rows: Indices, now: int
) -> None:
    """Start to fetch the next row's lists of holders, and where those of the row after it start."""
    soon, later = (
        max(rows[min(now + 1, len(rows) - 1)], 0),
        max(rows[min(now + 2, len(rows) - 1)], 0),
    )
    if len(tokens):
        for token in tokens[offsets[later] : offsets[later + 1]][:_FETCHED]:
            prefetch(starts, np.int64(token))
        for token in tokens[offsets[soon] : offsets[soon + 1]][:_FETCHED]:
            prefetch(holders, starts[token])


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
    for target, row in enumerate(targets):
        fetch_ahead(tokens, weights, offsets, targets, target)
        for at in range(offsets[row], offsets[row + 1] if row >= 0 else 0):
            ends[tokens[at] + 2] += 1
    for token in range(1, len(ends)):
        ends[token] += ends[token - 1]
    for target, row in enumerate(targets):
        fetch_ahead(tokens, weights, offsets, targets, target)
        _fetch_lists_ahead(tokens, offsets, holders, ends[1:], targets, target)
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
        fetch_ahead(tokens, weights, offsets, queries, row)
        _fetch_lists_ahead(tokens, offsets, holders, held_offsets, queries, row)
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
