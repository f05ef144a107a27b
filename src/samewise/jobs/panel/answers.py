"""Which pairs of records are one person, according to labels, a truth or a plain rule."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from samewise.core.arrays import Array, Bools, Indices, Rows
from samewise.core.pairs import Pairs, concat, ordered
from samewise.fields.column import combine
from samewise.jobs.labels import Labels
from samewise.jobs.panel.boards import Boards
from samewise.resolving.answers import NO, UNSURE, YES, Answers, answered

SILVER_RULE = (
    "Two rows are one person if one of their names is equal and the other starts with the same "
    "three letters, no filing has two such names, and neither suffix nor gender conflicts. They "
    "are two people if their spellings stand together in a filing, or if their surnames neither "
    "start nor end with the same letter. Other pairs are left out."
)


def on_records(labels: Labels, records: Rows, boards: Boards) -> Labels:
    """The labels that can be acted on: those between two records of one organization."""
    pairs = ordered(records[labels.pairs.left], records[labels.pairs.right])
    some = np.flatnonzero((pairs.left >= 0) & (pairs.left != pairs.right))
    some = some[boards.orgs[pairs.left[some]] == boards.orgs[pairs.right[some]]]
    some = some[np.lexsort((labels.matches[some], pairs.packed()[some]))]
    return Labels(pairs.take(some), labels.matches[some], labels.complete)


def from_entities(entities: Indices) -> Answers:
    """All is known of the records that have an entity; -1 stands for none."""
    known = np.flatnonzero(entities >= 0)
    _, firsts, own = np.unique(entities[known], return_index=True, return_inverse=True)
    yes = Pairs(known[firsts][own], known)
    return Answers(yes.take(yes.left != yes.right), concat([]), (entities >= 0).astype(np.int8))


def from_labels(labels: Labels, boards: Boards) -> Answers:
    answers = answered(boards.size, labels.pairs, labels.matches)
    if not labels.complete:
        return answers
    # A list of matches speaks for the organizations that it touches.
    touched = np.isin(boards.orgs, boards.orgs[labels.pairs.left])
    return replace(answers, closed=touched.astype(np.int8))


def silver(boards: Boards) -> Callable[[Pairs], Array]:
    """Answers any pairs by `SILVER_RULE`, which looks at no similarity, weight or score."""
    parts = boards.parts

    def start(part: str, letters: int) -> Indices:
        return parts[part].map(lambda values: values.str.head(letters)).codes

    def never_twice(*codes: Indices) -> Indices:
        key = combine(boards.orgs, *codes)
        seats = combine(key + 1, boards.filings)
        return np.where(np.isin(key, key[np.bincount(seats)[seats] > 1]), -1, key)

    last = start("surname", 1)
    ending = parts["surname"].map(lambda values: values.str.tail(1)).codes
    keys = [
        never_twice(parts["surname"].codes, start("given", 3)),
        never_twice(parts["given"].codes, start("surname", 3)),
    ]
    # An organization's filings have consecutive numbers, so each has a bit of its own.
    filed = np.zeros(boards.size, np.uint64)
    np.bitwise_or.at(filed, boards.spellings, np.uint64(1) << boards.filings.astype(np.uint64) % 64)

    def of(pairs: Pairs) -> Array:
        def same(codes: Indices) -> Bools:
            return (codes[pairs.left] == codes[pairs.right]) & (codes[pairs.left] >= 0)

        def differ(codes: Indices) -> Bools:
            return ((codes[pairs.left] | codes[pairs.right]) >= 0) & ~same(codes)

        one, other = boards.spellings[pairs.left], boards.spellings[pairs.right]
        side_by_side = (one != other) & (filed[one] & filed[other] != 0)
        conflict = differ(parts["suffix"].codes) | differ(parts["gender"].codes)
        yes = (same(keys[0]) | same(keys[1])) & ~conflict
        no = side_by_side | (differ(last) & differ(ending))
        return np.where(no, NO, np.where(yes, YES, UNSURE))

    return of
