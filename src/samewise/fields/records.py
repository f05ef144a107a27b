"""Cleaned records, in an order that depends only on what they say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from samewise.core.arrays import Hashes, Indices, Rows
from samewise.core.model import Field, Variant
from samewise.core.pairs import Shape
from samewise.core.threads import in_parallel
from samewise.fields.column import Column, absent, coalesce, combine, stack
from samewise.fields.kind import Kind, Parts
from samewise.fields.registry import kind_of
from samewise.fields.source import Source
from samewise.kernels.hashing import mix


@dataclass(frozen=True)
class Cleaned:
    """One field of all the records. Variant `v` of record `i` is row `v * records + i`."""

    name: str
    kind: Kind
    variants: int
    parts: Parts

    def filled(self, part: str) -> int:
        return int((self.parts[part].codes.reshape(self.variants, -1) >= 0).any(axis=0).sum())


@dataclass(frozen=True)
class Records:
    shape: Shape
    fields: tuple[Cleaned, ...]
    # The keys of a user's blocking rules.
    keys: Mapping[str, Indices]
    # For each record, the input row that it came from.
    rows: Rows
    # For each input row, its record. Of identical rows, two are records and the rest follow them.
    records: Rows


def _clean_variant(field: Field, variant: Variant, source: Source) -> dict[str, Column]:
    kind = kind_of(field.kind)
    parts: dict[str, Column] = {}
    # A piece with a column of its own is surer than the same piece parsed from the whole.
    for role, name in sorted(variant.items(), key=lambda item: item[0] == kind.name):
        column = source.columns[name]
        for part, values in kind.clean(column.values, role).items():
            new = column.with_values(values)
            parts[part] = coalesce(parts[part], new) if part in parts else new
    if "age" in parts and field.age_in is not None:
        born = field.age_in - parts["age"].values.cast(pl.Int32)
        parts["year_by_age"] = parts["age"].with_values(born.cast(pl.String))
    return parts


def clean(field: Field, sources: Sequence[Source]) -> Cleaned:
    readings = [
        [
            _clean_variant(field, variant, source)
            for variant in (field.right if source.right else field.left)
            if all(name in source.columns for name in variant.values())
        ]
        for source in sources
    ]
    kind, variants = kind_of(field.kind), max(1, *map(len, readings))
    parts = {
        part: stack(
            [
                reading[v][part] if v < len(reading) and part in reading[v] else absent(source.rows)
                for v in range(variants)
                for reading, source in zip(readings, sources, strict=True)
            ]
        )
        for part in kind.parts
    }
    return Cleaned(field.name, kind, variants, parts)


def _fingerprints(field: Cleaned, rows: int) -> Hashes:
    hashes = np.zeros(rows, np.uint64)
    for column in field.parts.values():
        for codes in column.codes.reshape(field.variants, rows) if len(column.values) else ():
            hashes = mix(hashes, codes)
    return hashes


def _without_outliers(field: Cleaned, names: Sequence[Indices]) -> Cleaned:
    """Blank values that are far too common to be real, unless their records share a name too."""
    parts = field.kind.comparisons[0].parts
    codes = combine(*(field.parts[part].codes for part in parts))
    counts = np.bincount(codes + 1)[1:]
    if np.count_nonzero(counts) < 20:
        return field
    tenth = np.partition(counts, -10)[-10]
    for code in np.flatnonzero(counts > max(15, 10 * tenth, 0.01 * counts.sum())):
        holders = np.flatnonzero(codes == code)
        theirs = (name[holders % len(name)] for name in names)
        if all(np.bincount(name + 1)[1:].max(initial=0) < 0.3 * len(holders) for name in theirs):
            blanked = {
                part: Column(np.where(codes == code, -1, column.codes), column.values)
                for part, column in field.parts.items()
            }
            field = replace(field, parts=blanked)
    return field


def arrange(
    fields: Sequence[Cleaned], keys: Mapping[str, Indices], shape: Shape, identities: Hashes
) -> Records:
    """Order the rows by their content, and identical ones by their `identities`."""
    # A sum, so that the order of the columns does not matter either.
    hashes = np.zeros(shape.records, np.uint64)
    for one in in_parallel(lambda field: _fingerprints(field, shape.records), fields):
        hashes += one
    for codes in keys.values():
        hashes = mix(hashes, codes)
    on_right = (np.arange(shape.records) >= shape.left).astype(np.uint64)
    rows = np.argsort((on_right << 63) | (hashes >> 21 << 20) | (identities >> 44))
    kept = np.ones(len(rows), bool)
    if shape.right is None:
        kept[2:] = hashes[rows[2:]] != hashes[rows[:-2]]
        shape = Shape(int(kept.sum()))
    records = np.empty_like(rows)
    records[rows] = np.cumsum(kept) - 1
    rows = rows[kept]

    def reorder(field: Cleaned) -> Cleaned:
        every = np.concatenate([rows + v * len(records) for v in range(field.variants)])
        parts = {
            name: column.take(every) if len(column.values) else absent(len(every))
            for name, column in field.parts.items()
        }
        return replace(field, parts=parts)

    fields = in_parallel(reorder, fields)
    names = [
        field.parts[comparison.parts[0]].codes[: len(rows)]
        for field in fields
        for comparison in field.kind.comparisons
        if comparison.anchor and not field.kind.distinctive
    ]
    fields = in_parallel(lambda f: _without_outliers(f, names) if f.kind.distinctive else f, fields)
    return Records(shape, tuple(fields), {k: v[rows] for k, v in keys.items()}, rows, records)
