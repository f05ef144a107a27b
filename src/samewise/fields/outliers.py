"""Values that are far too common for their field: placeholders, or one entity's many rows."""

from collections.abc import Sequence

import numpy as np

from samewise.core.arrays import Bools, Indices, Rows
from samewise.core.threads import in_parallel
from samewise.fields.cleaned import Cleaned
from samewise.fields.column import Column, combine
from samewise.fields.kind import Kind
from samewise.kernels.lookups import count, fetch

# Pairs grow with the square of an entity's size, so a larger one would teach the model alone.
_LARGE_ENTITY = 20


def usual_limit(values: Rows, most: int | None) -> float:
    """The most rows that a value holds without suspicion. `values[n]` values have `n` rows each."""
    sizes = np.arange(len(values))
    rows = values * sizes
    # Where many values are shared, as with a postcode, sharing is what the column is about.
    limit = most if most and rows[sizes > most].sum() < 0.25 * rows.sum() else np.inf
    if values[1:].sum() >= 20:
        tenth = sizes[np.cumsum(values[::-1])[::-1] >= 10][-1]
        limit = min(limit, max(15, 10 * tenth, rows.sum() // 100))
    return limit


def placeholders(codes: Indices, names: Sequence[Indices], limit: float) -> Bools:
    """The rows whose value is far too common, though they have no name in common."""
    counts = count(codes)
    suspect = np.append(counts > limit, False)
    rows = np.flatnonzero(fetch(suspect, codes))
    for name in names:
        namesakes = combine(codes[rows], name[rows % len(name)])
        together = np.append(count(namesakes), 0)[namesakes]
        suspect[codes[rows][(together >= 0.3 * counts[codes[rows]]) & (together > 2)]] = False
    return fetch(suspect, codes)


def surplus(kind: Kind, codes: Indices, names: Sequence[Indices]) -> Bools:
    """The rows that share their value and their name with too many earlier rows."""
    found = np.zeros(len(codes), bool)
    if not names or kind.comparisons[0].incidental:
        return found
    rows = np.flatnonzero(fetch(np.append(count(codes) > _LARGE_ENTITY, False), codes))
    # Shifted by one, a missing name is a name like any other.
    groups = combine(codes[rows], *(name[rows] + 1 for name in names[:2]))
    large = (count(groups) > _LARGE_ENTITY)[groups]
    order = np.argsort(groups[large], kind="stable")
    rows, groups = rows[large][order], groups[large][order]
    found[rows[_LARGE_ENTITY:][groups[_LARGE_ENTITY:] == groups[:-_LARGE_ENTITY]]] = True
    return found


def name_columns(fields: Sequence[Cleaned]) -> list[Column]:
    return [
        field.parts[comparison.parts[0]]
        for field in fields
        for comparison in field.kind.comparisons
        if comparison.naming
    ]


def tame(fields: Sequence[Cleaned], records: int) -> tuple[list[Cleaned], Bools]:
    """The fields without their placeholders, and which records are not an entity's surplus."""
    names = [column.codes[:records] for column in name_columns(fields)]

    def tame_field(field: Cleaned) -> tuple[Cleaned, Bools]:
        kind = field.kind
        if not kind.distinctive:
            return field, np.zeros(records, bool)
        codes = combine(*(field.parts[part].codes for part in kind.comparisons[0].parts))
        limit = usual_limit(np.bincount(count(codes)), kind.most_holders if names else None)
        blank = placeholders(codes, names, limit)
        if blank.any():
            field, codes = field.without(blank), np.where(blank, -1, codes)
        return field, surplus(kind, codes[:records], names)

    tamed = in_parallel(tame_field, fields)
    typical = np.ones(records, bool)
    for _, extra in tamed:
        typical &= ~extra
    return [field for field, _ in tamed], typical
