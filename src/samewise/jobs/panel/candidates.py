"""The pairs to score: every two records of one organization that stand in different filings.

Most people are written the same way year after year. So spellings are paired first, and only those
that could be one person's are multiplied out into their records.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from samewise.blocking.keys import KeyCodes, make_blocks
from samewise.blocking.passes import unite
from samewise.core.arrays import Bools, Indices, Rows
from samewise.core.pairs import Pairs, Shape, concat, once_each
from samewise.core.protocols import Blocker
from samewise.core.threads import batches
from samewise.fields.column import Column
from samewise.jobs.panel.boards import Boards
from samewise.kernels.ranges import Runs, runs, within_groups

# In an organization with more spellings than this, two must share one of these rules' keys.
_CROWDED = 1000
_RULES = (
    ("surname",),
    ("given", "surname"),
    ("given", "start"),
    ("given", "end"),
    ("initial", "first word"),
    ("initial", "last word"),
    ("initial", "start"),
)
_KEYS = {
    "surname": ("surname", ".+"),
    "given": ("given", ".+"),
    "initial": ("given", "^."),
    "start": ("surname", "^.{1,3}"),
    "end": ("surname", ".{1,3}$"),
    "first word": ("family", "^[^ ]+"),
    "last word": ("family", "[^ ]+$"),
}

# Says which pairs of records, each standing for its spelling, are worth scoring.
Screen = Callable[[Pairs], Bools]


def _key(column: Column, pattern: str) -> Indices:
    used, codes = np.unique(column.codes, return_inverse=True)
    absent = int(used[0] < 0)
    own = Column((codes - absent).astype(np.int32), column.values.gather(used[absent:]))
    return own.map(lambda values: values.str.extract(pattern, 0)).codes


def _spelling_blockers(boards: Boards, firsts: Rows) -> list[Blocker]:
    shape, orgs = Shape(len(firsts)), boards.orgs[firsts]
    crowded = np.bincount(orgs)[orgs] > _CROWDED
    small, large = (KeyCodes(np.where(x, -1, orgs)[None], "") for x in (crowded, ~crowded))
    whole = make_blocks([small], shape, thin=False)
    if not crowded.any():
        return [whole]
    keys = {
        name: KeyCodes(_key(boards.parts[part].take(firsts), pattern)[None], "")
        for name, (part, pattern) in _KEYS.items()
    }
    rules = [make_blocks([large, *(keys[name] for name in rule)], shape) for rule in _RULES]
    return [whole, *unite(rules, [], shape)]


@dataclass(frozen=True)
class _Across:
    """Runs of pairs of records, less those within one filing."""

    runs: Runs
    filings: Indices

    @property
    def count(self) -> int:
        return self.runs.size

    def pairs(self, batch: slice) -> Pairs:
        left, right = self.runs.expand(batch)
        return Pairs(left, right).take(self.filings.take(left) != self.filings.take(right))


def _from(start: int, local: Runs) -> Runs:
    return Runs(local.owners + start, local.firsts + start, local.offsets)


def sizes_of(ascending: Indices) -> Rows:
    return np.bincount(ascending - ascending[:1])


def candidates(boards: Boards, span: slice, screen: Screen) -> list[Blocker]:
    sizes = sizes_of(boards.spellings[span])
    firsts = span.start + np.cumsum(sizes) - sizes
    found = (
        blocker.pairs(batch)
        for blocker in _spelling_blockers(boards, firsts)
        for batch in batches(blocker.count)
    )
    alike = concat(pairs.take(screen(pairs.among(firsts))) for pairs in found)
    alike = alike.take(once_each(alike))
    # Each record of the one spelling is paired with the run of the other's records.
    members = runs(firsts[alike.left], sizes[alike.left])
    which, records = members.expand(slice(0, members.size))
    others = runs(firsts[alike.right][which], sizes[alike.right][which])
    return [
        _Across(_from(span.start, within_groups(sizes)), boards.filings),
        _Across(others._replace(owners=records), boards.filings),
    ]


def count_pairs(boards: Boards, span: slice) -> int:
    """How many pairs there are within organizations and across filings."""
    orgs, filings = sizes_of(boards.orgs[span]), np.bincount(boards.filings[span])
    return int(orgs @ orgs - filings @ filings) // 2


def drawn_pairs(boards: Boards, span: slice, most: int) -> Pairs:
    """Those pairs, or about `most` that are spread evenly among them."""
    every = _from(span.start, within_groups(sizes_of(boards.orgs[span])))
    places = np.arange(min(every.size, most))
    if every.size > most:
        places = np.unique((places * (5**0.5 - 1) / 2 % 1 * every.size).astype(np.int64))
    run = np.searchsorted(every.offsets, places, side="right") - 1
    pairs = Pairs(
        every.owners[run].astype(np.int64), every.firsts[run] + places - every.offsets[run]
    )
    return pairs.take(boards.filings[pairs.left] != boards.filings[pairs.right])
