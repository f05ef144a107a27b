"""A user's own blocking rules, such as `last_name[:1]+zip`."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from samewise.blocking.keys import KeyCodes, Keys, make_blocks
from samewise.core.arrays import Indices
from samewise.core.errors import SamewiseError, unknown_column
from samewise.core.model import Field, Rule
from samewise.fields.column import Column, absent, stack
from samewise.fields.records import Records
from samewise.fields.registry import kind_of
from samewise.fields.source import Source

MOST_PAIRS = 500_000_000

Same = Sequence[tuple[str, str]]

_SLICED = re.compile(r"(.+?)(?:\[(-?\d*):(-?\d*)\]|:(\d+))")


def _split(term: str, columns: Collection[str]) -> tuple[str, slice]:
    """The column that a term names, and the characters that it takes."""
    sliced = None if term in columns else _SLICED.fullmatch(term)
    if sliced is None:
        return term, slice(None)
    name, start, stop, first = sliced.groups()
    return name, slice(int(start or 0), int(stop or first) if stop or first else None)


def parse_rule(text: str, columns: Collection[str]) -> Rule:
    terms = [text] if text in columns else [term.strip() for term in text.split("+")]
    for term in terms:
        if (name := _split(term, columns)[0]) not in columns:
            raise unknown_column(name, columns, f"The blocking rule {text!r}")
    return tuple(terms)


def columns_in(rules: Sequence[Rule], columns: Collection[str]) -> list[str]:
    return [_split(term, columns)[0] for rule in rules for term in rule]


def _cleaned(name: str, source: Source, fields: Sequence[Field], same: Same) -> Column | None:
    """The column, or its partner in this table, cleaned as its field cleans it."""
    role, partners = "category", [name, *(other for pair in same if name in pair for other in pair)]
    for field in fields:
        variants = field.left + field.right
        for role_there in [r for v in variants for r, column in v.items() if column == name][:1]:
            role, partners = role_there, [*partners, *(v.get(role_there, name) for v in variants)]
    column = next((source.columns[p] for p in partners if p in source.columns), None)
    if column is None:
        return None
    parts = pl.DataFrame(dict(kind_of(role).clean(column.values, role)))
    return column.with_values(parts.select(pl.concat_str(pl.all(), ignore_nulls=True)).to_series())


def term_codes(
    term: str, sources: Sequence[Source], fields: Sequence[Field], same: Same
) -> Indices:
    name, part = _split(term, {name for source in sources for name in source.columns})
    found = [_cleaned(name, source, fields, same) for source in sources]
    if sources[-1].right and None in found:
        raise SamewiseError(
            f"The blocking rule needs {name!r} in both tables. "
            f"Name its partner with --same, as in --same {name}=OTHER."
        )
    column = stack([c or absent(s.rows) for c, s in zip(found, sources, strict=True)])
    values = column.values if part.stop is None else column.values.str.head(part.stop)
    return column.with_values(values.str.slice(part.start or 0)).codes


def rule_keys(records: Records) -> Keys:
    return {term: KeyCodes(np.atleast_2d(codes), term) for term, codes in records.keys.items()}


def check_size(rules: Sequence[Rule], records: Records) -> None:
    """Refuse a rule that would make more pairs than can be compared."""
    keys, shape = rule_keys(records), records.shape
    for rule in rules:
        count = make_blocks([keys[term] for term in rule], shape, thin=False).count
        if count > max(MOST_PAIRS, 100 * shape.records):
            text = "+".join(rule)
            raise SamewiseError(
                f"The blocking rule {text!r} would make {count:,} pairs, too many to compare. "
                f"Add a column to it ({text}+OTHER), or leave out --block to have rules chosen."
            )
