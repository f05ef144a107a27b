"""A user's own blocking rules, such as `last_name[:1]+zip` and `similar(name, 5)`."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from samewise.blocking.predicates import predicate_call
from samewise.blocking.search import canopies, minhash, top_k
from samewise.core.errors import SamewiseError, unknown_column
from samewise.core.model import Field, Rule
from samewise.core.pairs import Pairs
from samewise.fields.cleaned import joined
from samewise.fields.cleaning import plain
from samewise.fields.column import Column, absent, stack
from samewise.fields.registry import kind_of
from samewise.fields.source import Source

Same = Sequence[tuple[str, str]]

_SLICED = re.compile(r"(.+?)(?:\[(-?\d*):(-?\d*)\]|:(\d+))")
_SEARCH = re.compile(r"(similar|minhash|canopy)\((.+?)((?:, *[\d.]+)*)\)")
_MOST_NEIGHBOURS = 200


class Similarity(NamedTuple):
    search: Callable[..., Iterator[Pairs]]
    columns: list[str]
    settings: list[float]


def similarity_rule(text: str) -> Similarity | None:
    if not (found := _SEARCH.fullmatch(text)):
        return None
    name, columns = found[1], [column.strip() for column in found[2].split("+")]
    numbers = [number.strip() for number in found[3].split(",")[1:]]
    if name == "similar":
        if len(numbers) < 2 and all(
            n.isdigit() and 0 < int(n) <= _MOST_NEIGHBOURS for n in numbers
        ):
            return Similarity(top_k, columns, [int(number) for number in numbers])
        cure = f"one whole number, of neighbours, up to {_MOST_NEIGHBOURS}"
    else:
        shares = [float(n) for n in numbers if re.fullmatch(r"0?\.\d*[1-9]\d*|1(\.0*)?", n)]
        if len(shares) == len(numbers) <= 1 + (name == "canopy") and shares == sorted(shares):
            return Similarity(minhash if name == "minhash" else canopies, columns, shares)
        cure = "one similarity" if name == "minhash" else "a loose and then a tight similarity"
        cure += ", above 0 and at most 1"
    raise SamewiseError(f"After its columns, the blocking rule {text!r} takes {cure}.")


def _split(term: str, columns: Collection[str]) -> tuple[str, slice]:
    """The column that a term names, and the characters that it takes."""
    sliced = None if term in columns else _SLICED.fullmatch(term)
    if sliced is None:
        return term, slice(None)
    name, start, stop, first = sliced.groups()
    return name, slice(int(start or 0), int(stop or first) if stop or first else None)


def columns_in(term: str, columns: Collection[str]) -> list[str]:
    if term not in columns and (call := predicate_call(term)):
        return [call[1]]
    similar = similarity_rule(term)
    return similar.columns if similar else [_split(term, columns)[0]]


def parse_rule(text: str, columns: Collection[str]) -> Rule:
    whole = text in columns or similarity_rule(text.strip())
    terms = [term.strip() for term in ([text] if whole else text.split("+"))]
    if len(terms) > 1 and any(map(similarity_rule, terms)):
        raise SamewiseError(
            f"A search cannot be part of the rule {text!r}. Give it its own --block."
        )
    for name in (name for term in terms for name in columns_in(term, columns)):
        if name not in columns:
            raise unknown_column(name, columns, f"The blocking rule {text!r}")
    return tuple(terms)


def partners_of(name: str, fields: Sequence[Field], same: Same) -> tuple[str, list[str]]:
    """A column's role, and its name followed by those of the columns paired with it."""
    role, partners = "category", [name, *(other for pair in same if name in pair for other in pair)]
    for field in reversed(fields):
        variants = () if field.joined else field.left + field.right
        for role in [r for v in variants for r, column in v.items() if column == name][:1]:
            partners += [variant.get(role, name) for variant in variants]
    return role, partners


def _find(
    name: str, sources: Sequence[Source], fields: Sequence[Field], same: Same
) -> tuple[str, list[Column]]:
    """The column's role, and in each table the column or its partner."""
    role, partners = partners_of(name, fields, same)
    found = [next((s.columns[p] for p in partners if p in s.columns), None) for s in sources]
    if sources[-1].right and any(column is None for column in found):
        raise SamewiseError(
            f"The blocking rule needs {name!r} in both tables. "
            f"Name its partner with --same, as in --same {name}=OTHER."
        )
    return role, [column or absent(s.rows) for column, s in zip(found, sources, strict=True)]


def term_column(
    term: str, sources: Sequence[Source], fields: Sequence[Field], same: Same
) -> Column:
    """What each row of the tables has for one term of a rule."""
    if similar := similarity_rule(term):
        columns = [stack(_find(name, sources, fields, same)[1]) for name in similar.columns]
        return joined(columns, len(columns[0].codes)).map(plain)
    known = {name for source in sources for name in source.columns}
    if term not in known and (call := predicate_call(term)):
        return stack([column.map(plain) for column in _find(call[1], sources, fields, same)[1]])
    name, part = _split(term, known)
    role, columns = _find(name, sources, fields, same)

    def cleaned(values: pl.Series) -> pl.Series:
        parts = pl.DataFrame(dict(kind_of(role).clean(values, role)))
        text = parts.select(pl.concat_str(pl.all(), ignore_nulls=True)).to_series()
        return (text if part.stop is None else text.str.head(part.stop)).str.slice(part.start or 0)

    return stack([column.map(cleaned) for column in columns])
