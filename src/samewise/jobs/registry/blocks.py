"""The stored blocks: filing records in them, and finding the records that share one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from samewise.core.arrays import Bools, Rows
from samewise.core.pairs import Pairs, ascending, concat, once_each
from samewise.fields.cleaned import Cleaned
from samewise.jobs.registry.keys import NUMBER_BITS, Filing, by_everything, by_rules, by_words
from samewise.jobs.registry.schema import KEYS
from samewise.jobs.registry.sql import Sql
from samewise.jobs.registry.state import Index
from samewise.kernels.ranges import runs

# A block takes no more records than this, so no lookup grows with the store. One that is full
# says little, and offers only a few of them.
_FULL, _FEW = 300, 4
# A word that this many records have is not looked up. The others vote for the most similar texts.
_COMMON, _NEAREST = 50, 10
_NUMBERS = (1 << NUMBER_BITS) - 1


@dataclass(frozen=True)
class _Found:
    """For each entry of a filing, the run of stored entries that are in its block."""

    filing: Filing
    stored: Rows

    @cached_property
    def starts(self) -> Rows:
        return np.searchsorted(self.stored, self.filing.blocks << NUMBER_BITS)

    @cached_property
    def sizes(self) -> Rows:
        return np.searchsorted(self.stored, (self.filing.blocks + 1) << NUMBER_BITS) - self.starts

    def pairs(self, counts: Rows) -> tuple[Rows, Pairs]:
        """Each entry's row with so many stored numbers; and first, each pair's entry."""
        each = runs(self.starts, counts)
        entries, places = each.expand(slice(0, each.size))
        return entries, Pairs(self.filing.rows[entries], self.stored[places] & _NUMBERS)

    def fitting(self, room: int) -> Bools:
        """Which entries find a place in their block."""
        blocks = self.filing.blocks
        return self.sizes + np.arange(len(blocks)) - np.searchsorted(blocks, blocks) < room


def _nearest(words: _Found) -> Pairs:
    entries, pairs = words.pairs(np.where(words.sizes < _COMMON, words.sizes, 0))
    if not pairs.size:
        return pairs
    packed, places = np.unique(pairs.packed(), return_inverse=True)
    votes = np.bincount(places, np.log(2 * _COMMON / words.sizes[entries]))
    rows = packed >> 32
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    best = packed[np.lexsort((-votes, rows))][ranks < _NEAREST]
    return Pairs(best >> 32, best & _NUMBERS)


def _filings(index: Index, fields: Sequence[Cleaned], rows: int) -> list[Filing]:
    return [
        by_rules(index, fields, rows),
        by_everything(fields, rows),
        by_words(index, fields, rows),
    ]


def _entries(filing: Filing, numbers: Rows) -> Rows:
    return (filing.blocks << NUMBER_BITS) | numbers[filing.rows]


@dataclass(frozen=True)
class Lookup:
    """What the store holds in the blocks of some rows."""

    rules: _Found
    identical: _Found
    words: _Found

    def candidates(self) -> Pairs:
        """Pairs of a row and a stored record's number."""
        found = [
            one.pairs(np.where(one.sizes < _FULL, one.sizes, _FEW))[1]
            for one in (self.rules, self.identical)
        ]
        pairs = concat([*found, _nearest(self.words)])
        return pairs.take(once_each(pairs))

    def file(self, sql: Sql, numbers: Rows, *, new: bool = False) -> None:
        """File the first rows, under these numbers."""
        # A record that no block would offer when full must still be found by its copies.
        findable = self.rules.filing.rows[self.rules.fitting(_FEW)]
        hidden = ~np.isin(self.identical.filing.rows, findable)
        chosen = (
            (self.rules, self.rules.fitting(_FULL)),
            (self.identical, self.identical.fitting(_FULL) & hidden),
            (self.words, self.words.fitting(_COMMON)),
        )
        entries = []
        for found, filed in chosen:
            filed &= found.filing.rows < len(numbers)
            entries.append(
                _entries(Filing(found.filing.rows[filed], found.filing.blocks[filed]), numbers)
            )
        sql.insert(KEYS.layer(new=new), pl.DataFrame({"entry": ascending(np.concatenate(entries))}))


def look_up(sql: Sql | None, index: Index, fields: Sequence[Cleaned], rows: int) -> Lookup:
    """Without `sql`, the blocks are known to be empty."""
    filings, stored = _filings(index, fields, rows), np.empty(0, np.int64)
    if sql:
        blocks = ascending(np.concatenate([filing.blocks for filing in filings]))
        stored = sql.ranges(KEYS, blocks << NUMBER_BITS, 1 << NUMBER_BITS)
    return Lookup(*(_Found(filing, stored) for filing in filings))


def unfile(sql: Sql, index: Index, fields: Sequence[Cleaned], numbers: Rows) -> None:
    filings = _filings(index, fields, len(numbers))
    entries = np.concatenate([_entries(filing, numbers) for filing in filings])
    for table in KEYS:
        sql.delete(table, entry=entries)
