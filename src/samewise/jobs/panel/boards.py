"""From a panel's rows to its records: one for each name in each filing, board after board."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from samewise.core.arrays import Array, Bools, Hashes, Indices, Levels, Rows
from samewise.core.errors import SamewiseError
from samewise.core.sorting import places_after
from samewise.core.threads import in_parallel
from samewise.fields.cleaning import squash
from samewise.fields.column import Column, absent, combine
from samewise.fields.kind import Parts
from samewise.fields.seat_holders import PLACEHOLDER
from samewise.jobs.panel import columns as reading
from samewise.jobs.panel.mergers import find_mergers
from samewise.jobs.panel.readings import read_names, reread
from samewise.kernels.graphs import connect
from samewise.kernels.hashing import factorize, mix, mixed, murmur3
from samewise.tables import Table

# Rows that agree on all of these are written alike.
SPELLED = ("given", "middle", "family", "suffix", "salutation", "gender")


@dataclass(frozen=True)
class Boards:
    """Records in order of organization, spelling and filing, all decided by content."""

    parts: Parts
    # For each record. Organizations count from 0, and so do their spellings and their filings.
    orgs: Indices
    spellings: Indices
    filings: Indices
    years: Indices
    # False where a later filing superseded the record's.
    current: Bools
    # The input row that it came from.
    rows: Rows

    @property
    def size(self) -> int:
        return len(self.rows)

    def spans(self, records: int, within: slice | None = None) -> list[slice]:
        """Runs of whole organizations, each of about this many records."""
        start, stop = (within.start, within.stop) if within else (0, self.size)
        ends = np.searchsorted(self.orgs, self.orgs[start:stop][records - 1 :: records], "right")
        cuts = sorted({start, *ends.tolist(), stop})
        return list(map(slice, cuts, cuts[1:])) or [slice(start, stop)]


@dataclass(frozen=True)
class Seats:
    """What is known of each input row."""

    # Its own record or the one that it repeats; -1 for a row that is never linked.
    records: Rows
    sorts: Levels
    superseded: Bools
    # Whether its filing has its name twice, with no title to set the rows apart.
    twins: Bools
    surname_first: int
    mergers: list[dict[str, Any]]


def _numbered(*keys: Array) -> Indices:
    """Number the combinations of 32-bit keys in ascending order."""
    codes, firsts = factorize(mixed(len(keys[0]), keys))
    return places_after(np.lexsort([key[firsts] for key in reversed(keys)]))[codes]


def _spellings(parts: Parts, orgs: Indices) -> Indices:
    """Number each organization's spellings, in an order that no other's names affect."""
    hashes = np.zeros(len(orgs), np.uint64)
    for column in (parts[part] for part in SPELLED):
        if len(column.values):
            hashes = mix(hashes, column.spread(murmur3(column.values)[:, 0].astype(np.int32), 0))
    codes, firsts = factorize(mix(hashes, orgs))
    order = np.argsort((orgs[firsts].astype(np.uint64) << 40) | (hashes[firsts] >> 24))
    return places_after(order)[codes]


def _filings(eins: Indices, years: Indices, order: Array) -> tuple[Indices, Indices, Bools]:
    """Each row's organization-year, its filing (the latest first), and whether that is the last."""
    periods = _numbered(eins, years)
    latest = np.full(periods.max(initial=0) + 1, -1, np.int32)
    np.maximum.at(latest, periods, order)
    age = np.where(order < 0, 0, latest[periods] - order)
    return periods, _numbered(periods, age) if age.any() else periods, age == 0


def _merged(
    eins: Column, years: Indices, parts: Parts, names: Column, written: Column, current: Bools
) -> tuple[Indices, list[dict[str, Any]]]:
    """Each row's organization once mergers are followed, and the mergers."""
    person = combine(parts["given"].codes, parts["surname"].codes)
    some = np.flatnonzero(current & (person >= 0))
    named = pl.Series(names.codes[some]).replace(-1, None)
    seats = {"org": eins.codes[some], "year": years[some], "person": person[some]}
    found = find_mergers(pl.DataFrame(seats | {"org_name": names.values.gather(named)}))
    old, new = (found[end].to_numpy().astype(np.int64) for end in ("org", "successor"))
    orgs = connect(len(eins.values), old, new)[0].astype(np.int32)[eins.codes]
    as_written = np.zeros(len(eins.values), np.int64)
    as_written[eins.codes] = written.codes
    listed = found.select(
        written.values.gather(as_written[found["org"]]).alias("from"),
        written.values.gather(as_written[found["successor"]]).alias("to"),
        "year",
        "shared",
        "seats",
        "name_similarity",
    )
    return orgs, listed.sort("from").to_dicts()


def _fold(
    spellings: Indices, periods: Indices, filings: Indices, identities: Hashes
) -> tuple[Rows, Rows]:
    """The rows that become records, and each row's record.

    Of the rows with one spelling in one organization and year, one of the latest filing leads.
    """
    order = np.argsort((spellings.astype(np.int64) << 32) | filings)
    leads = (np.diff(spellings[order], prepend=-1) | np.diff(periods[order], prepend=-1)) != 0
    groups = np.cumsum(leads) - 1
    shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
    rows = order[shared]
    order[shared] = rows[np.lexsort((identities[rows], filings[rows], groups[shared]))]
    records = np.empty(len(order), np.int64)
    records[order] = groups
    return order[leads], records


def _twins(records: Rows, filings: Indices, titles: Indices) -> Bools:
    twins = np.zeros(len(records), bool)
    some = np.flatnonzero(np.bincount(records)[records] > 1)
    seats = _numbered(records[some], filings[some], titles[some])
    twins[some] = np.bincount(seats)[seats] > 1
    return twins


def arrange(
    table: Table, roles: Mapping[str, str], identities: Hashes, follow_mergers: bool
) -> tuple[Boards, Seats]:
    if follow_mergers and "org_name" not in roles:
        raise SamewiseError(
            "--follow-mergers needs the organizations' names, and there is no column 'org_name'. "
            "Name the one that holds them with --column org_name=COLUMN."
        )
    used = {role: roles.get(role) for role in reading.ROLES if follow_mergers or role != "org_name"}
    encoded = in_parallel(lambda name: reading.cells(table, name), used.values())
    columns = dict(zip(used, encoded, strict=True))
    eins = reading.read_eins(columns["org_id"])
    parts, sorts, ordered = read_names(columns)
    named = ((parts["family"].codes >= 0) | (parts["given"].codes >= 0)) & (sorts != PLACEHOLDER)
    years = reading.read_years(columns["year"], roles["year"], named & (eins.codes >= 0))
    periods, filings, current = _filings(eins.codes, years, reading.filing_order(columns["filing"]))
    filed = (eins.codes >= 0) & (years >= 0)

    rows = np.flatnonzero(named & filed)
    parts = {part: column.take(rows) for part, column in parts.items()}
    eins, years, periods, filings = eins.take(rows), years[rows], periods[rows], filings[rows]
    parts, backwards = reread(parts, eins.codes, filings, ordered[rows])
    parts["surname"] = parts["family"].map(squash)
    orgs, mergers = eins.codes, list[dict[str, Any]]()
    if follow_mergers and len(rows):
        names, written = columns["org_name"].take(rows), columns["org_id"].take(rows)
        orgs, mergers = _merged(eins, years, parts, names, written, current[rows])
    spellings = _spellings(parts, orgs)
    leads, own = _fold(spellings, periods, filings, identities[rows])

    records, twins = np.full(table.height, -1), np.zeros(table.height, bool)
    records[rows], twins[rows] = own, _twins(own, filings, parts["title"].codes)
    orgs = np.cumsum(np.diff(orgs[leads], prepend=-1) != 0, dtype=np.int32) - 1
    boards = Boards(
        {p: c.take(leads) if len(c.values) else absent(len(leads)) for p, c in parts.items()},
        orgs,
        spellings[leads],
        _numbered(orgs, years[leads], filings[leads]),
        years[leads],
        current[rows[leads]],
        rows[leads],
    )
    return boards, Seats(records, sorts, filed & ~current, twins, int(backwards.sum()), mergers)
