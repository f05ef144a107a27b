"""The columns of an encoded table, which is known by their names, and the fields they make."""

import re
from collections.abc import Sequence

from samewise.core.model import Field
from samewise.fields import field_filters, hashed_keys
from samewise.fields.bloom import BLOOM
from samewise.tables.scans import AnyTable, Table

# The same in every row: the format, and fingerprints of the schema and of the secret.
STAMP = "samewise_encoding"
RECORD_FILTER = "filter_record"
# What clkhash's files call their filters.
CLKS = "clks"
# What stands for an encoding wherever values are shown.
ENCODED = "(encoded)"

_KINDS = {
    column: kind
    for kind in (hashed_keys.HASHED_KEYS, *field_filters.FIELD_FILTERS)
    for column in kind.pieces
}


def is_encoded(column: str) -> bool:
    return column in (STAMP, RECORD_FILTER) or re.sub(r"\d+$", "", column) in _KINDS


def made_by_encode(columns: Sequence[str]) -> list[str]:
    """Without the stamp beside it, a column called `filter_name` is like any other."""
    return list(filter(is_encoded, columns)) if STAMP in columns else []


def encodings_in(table: Table) -> list[str]:
    return made_by_encode(table.columns) + [CLKS] * (CLKS in table.columns)


def encoded_id(columns: Sequence[str]) -> str | None:
    """The one column that `encode` passed on in the clear, whatever it is called."""
    return columns[0] if STAMP in columns and not is_encoded(columns[0]) else None


def without_encodings(table: AnyTable) -> AnyTable:
    """Results go to those who hold the secret, and could read the other party's encodings."""
    return table.drop(encodings_in(table))


def _field_of(column: str) -> tuple[str, str, str]:
    """The name and the kind of the column's field, and its role there."""
    if column == RECORD_FILTER:
        return "record filter", BLOOM.name, BLOOM.name
    if column in _KINDS:
        return _KINDS[column].name.replace("_", " "), _KINDS[column].name, column
    role = re.sub(r"\d+$", "", column)
    return column, _KINDS[role].name, role


def encoded_fields(columns: Sequence[Sequence[str]], *, link: bool) -> list[Field]:
    """The fields in the encoded columns that all the tables have."""
    variants: dict[tuple[str, str], dict[str, str]] = {}
    for column in made_by_encode(columns[0]):
        if column != STAMP and all(column in names for names in columns):
            name, kind, role = _field_of(column)
            variants.setdefault((name, kind), {})[role] = column
    return [Field(name, kind, (v,), (v,) * link) for (name, kind), v in variants.items()]
