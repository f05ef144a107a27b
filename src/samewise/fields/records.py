"""Cleaned records, in an order that depends only on what they say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from samewise.core.arrays import Bools, Hashes, Rows
from samewise.core.pairs import Shape
from samewise.core.sorting import order_of
from samewise.core.threads import batches, in_parallel
from samewise.fields.census import Census
from samewise.fields.cleaned import Cleaned
from samewise.fields.column import Column
from samewise.fields.outliers import tame
from samewise.kernels.hashing import mix, mixed


@dataclass(frozen=True)
class Records:
    shape: Shape
    fields: tuple[Cleaned, ...]
    # The keys of a user's blocking rules.
    keys: Mapping[str, Column]
    # The records that statistics are taken from: all but the surplus of very large entities.
    typical: Bools
    # For each record, the input row that it came from.
    rows: Rows
    # For each input row, its record. Of identical rows, two are records and the rest follow them.
    records: Rows
    # Where these are only some of the job's records, what is known of them all.
    census: Census | None = None

    @property
    def population(self) -> Shape:
        return Shape(self.census.records, self.census.right) if self.census else self.shape

    def among(self, census: Census) -> "Records":
        fields = tuple(map(census.without_placeholders, self.fields))
        return replace(self, fields=fields, census=census)


def fingerprints(fields: Sequence[Cleaned], keys: Mapping[str, Column], rows: int) -> Hashes:
    """The high bits order the rows, and the order of the columns has no part in them.

    The low bits tell apart rows that have each other's codes in two fields.
    """
    by_field = [
        [
            codes
            for column in field.parts.values()
            if len(column.values)
            for codes in column.codes.reshape(field.variants, rows)
        ]
        for field in fields
        if not field.joined
    ]
    found = np.empty(rows, np.uint64)

    def fill(batch: slice) -> None:
        hashes, placed = np.zeros((2, batch.stop - batch.start), np.uint64)
        for columns in by_field:
            hashes += mixed(len(hashes), (codes[batch] for codes in columns))
            placed += hashes
        for column in keys.values():
            hashes = mix(hashes, column.codes[batch])
        found[batch] = hashes ^ (placed >> 43)

    in_parallel(fill, batches(rows))
    return found


def sort_keys(hashes: Hashes, identities: Hashes, on_right: Bools) -> Hashes:
    keys = (on_right.astype(np.uint64) << 63) | (hashes >> 21 << 20) | (identities >> 44)
    return keys.view(np.uint64)


def first_two(hashes: Hashes) -> Bools:
    """Among sorted rows, those that are not a third or later copy."""
    kept = np.ones(len(hashes), bool)
    kept[2:] = (hashes[2:] != hashes[1:-1]) | (hashes[2:] != hashes[:-2])
    return kept


def arrange(
    fields: Sequence[Cleaned], keys: Mapping[str, Column], shape: Shape, identities: Hashes
) -> Records:
    """Order the rows by their content, and identical ones by their `identities`."""
    hashes = fingerprints(fields, keys, shape.records)
    rows = order_of(sort_keys(hashes, identities, np.arange(shape.records) >= shape.left))
    kept = np.ones(len(rows), bool)
    if shape.right is None:
        kept = first_two(hashes[rows])
        shape = Shape(int(kept.sum()))
    records = np.empty_like(rows)
    records[rows] = np.cumsum(kept) - 1
    rows = rows[kept]
    fields = in_parallel(lambda field: field.take(rows), fields)
    fields, typical = tame(fields, len(rows))
    typical |= shape.right is not None
    keys = {name: column.take(rows) for name, column in keys.items()}
    return Records(shape, tuple(fields), keys, typical, rows, records)
