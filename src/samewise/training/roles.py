"""Which columns say the same thing in different tables, and what each of them holds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import polars as pl

from samewise.core.threads import in_parallel
from samewise.fields.cleaning import plain
from samewise.fields.date import BIRTH_DATE, DATE, spans_a_generation
from samewise.fields.glimpse import Glimpse, glimpse, share
from samewise.fields.person import NAME_HEADER
from samewise.fields.registry import kind_of, recognise
from samewise.fields.source import Source

# Roles that a column falls back on when nothing more is known of it.
VAGUE = ("category", "text", "identifier", "organization")


@dataclass(frozen=True)
class Seen:
    """One column of one table."""

    table: int
    name: str
    glimpse: Glimpse
    role: str
    by_user: bool


# Columns that say the same thing.
Group = tuple[Seen, ...]


def _in_context(columns: list[Seen]) -> list[Seen]:
    """Settle what only a column's neighbours can tell."""
    roles = {column.role for column in columns}
    changes: dict[str, str] = {}
    for one, other in pairwise(columns):
        if {one.role, other.role} == {"latitude"} and "longitude" not in roles:
            changes[other.name] = "longitude"
        for first, last in (one, other), (other, one):
            like_a_surname = last.glimpse.word_count < 1.4 and last.glimpse.share(r"\d") < 0.1
            varied = last.glimpse.distinct > 0.7 * first.glimpse.distinct
            wanted = first.role == "first_name" and "last_name" not in {*roles, *changes.values()}
            if wanted and last.role in VAGUE and like_a_surname and varied:
                changes[last.name] = "last_name"
    if "last_name" in roles and "first_name" not in roles:
        for column in columns:
            if column.glimpse.named(f"^(?:{NAME_HEADER})$") and column.glimpse.word_count < 1.8:
                changes[column.name] = "first_name"
    return [c if c.by_user else replace(c, role=changes.get(c.name, c.role)) for c in columns]


def _with_bare_births(columns: list[Seen]) -> list[Seen]:
    """A bare `year`, `month` and `day` are a date of birth, if only another table has one."""
    having = {column.table for column in columns if kind_of(column.role) is BIRTH_DATE}
    bare = [c for c in columns if c.role in DATE.pieces and c.glimpse.header == c.role]
    tables = {c.table for c in bare if c.role == "year" and spans_a_generation(c.glimpse)} - having
    births = {id(c) for c in bare if having and c.table in tables and not c.by_user}
    return [replace(c, role=f"birth_{c.role}") if id(c) in births else c for c in columns]


def see(
    sources: Sequence[Source], usable: Sequence[Sequence[str]], chosen: Mapping[str, str]
) -> list[Seen]:
    def look(place: tuple[int, str]) -> Seen:
        table, name = place
        column = glimpse(name, sources[table].columns[name])
        return Seen(table, name, column, chosen.get(name) or recognise(column), name in chosen)

    columns = [
        column
        for table, names in enumerate(usable)
        for column in _in_context(in_parallel(look, [(table, name) for name in names]))
    ]
    return _with_bare_births(columns)


def _joined(groups: list[Group], one: Seen, other: Seen) -> list[Group]:
    """The groups, with those of the two columns made one."""
    both = [group for group in groups if any(c is one or c is other for c in group)]
    merged = tuple(column for group in both for column in group)
    return [merged if g is both[0] else g for g in groups if not any(g is b for b in both[1:])]


def _vocabulary(column: Seen, sources: Sequence[Source]) -> pl.Series:
    values = sources[column.table].columns[column.name].values
    values = values.gather(values.hash().arg_sort().head(200_000)).str.head(200)
    if column.role == "identifier":
        return kind_of("identifier").clean(values, "identifier")["value"].drop_nulls()
    return plain(values).str.split(" ").explode()


def _by_content(groups: list[Group], sources: Sequence[Source]) -> list[Group]:
    """Pair the columns that their headers left alone, where they have words in common."""
    lonely = [
        group[0]
        for group in groups
        if len({column.table for column in group}) < len(sources)
        and kind_of(group[0].role).pairs_by_content
    ]
    possible = [
        (one, other)
        for one, other in combinations(lonely, 2)
        if one.table != other.table and (one.role in VAGUE or other.role in VAGUE)
    ]
    words = {id(c): _vocabulary(c, sources) for c in lonely if possible}
    known = {key: values.unique().implode() for key, values in words.items()}

    def overlap(one: Seen, other: Seen) -> float:
        shares = [share(words[id(a)].is_in(known[id(b)])) for a, b in ((one, other), (other, one))]
        # Unrelated identifiers of any length hardly ever meet, so a little is enough.
        long = one.role == other.role == "identifier" and one.glimpse.share(r"\w.{5}\w") > 0.8
        return sum(shares) / 2 if max(shares) >= (0.01 if long else 0.3) else 0

    scored = [(overlap(*pair), place) for place, pair in enumerate(possible)]
    for _, place in sorted((s for s in scored if s[0] > 0), key=lambda s: -s[0]):
        one, other = possible[place]
        tables = [c.table for g in groups if any(c is one or c is other for c in g) for c in g]
        if len(set(tables)) == len(tables):
            groups = _joined(groups, one, other)
    return groups


def _agreed(group: Group) -> Group:
    """Give a group's columns one kind."""
    kinds = {kind_of(column.role).name for column in group}
    chosen = next((column.role for column in group if column.by_user), None)
    if len(kinds) == 1:
        return group
    if chosen is None and kinds <= {"person_name", "organization", "person_or_organization"}:
        chosen = "person_or_organization" if "person_or_organization" in kinds else None
    specific = {column.role for column in group} - set(VAGUE)
    if chosen is None and len(specific) == 1 and specific != {"person_name"}:
        chosen = specific.pop()
    if chosen is None:
        together = replace(
            group[0].glimpse,
            values=pl.concat([column.glimpse.values for column in group]),
            filled=sum(column.glimpse.filled for column in group),
            distinct=sum(column.glimpse.distinct for column in group),
        )
        chosen = recognise(together)
    kind = kind_of(chosen)
    return tuple(c if c.role in kind.roles else replace(c, role=chosen) for c in group)


def _by_header(columns: Sequence[Seen], spoken_for: set[str]) -> list[Group]:
    """Group the columns whose headers read the same, one from each table."""
    groups: dict[object, list[Seen]] = {}
    for column in columns:
        header = column.glimpse.header.replace(" ", "")
        repeated = any(other.table == column.table for other in groups.get(header, []))
        alone = repeated or not header or column.name in spoken_for
        groups.setdefault((column.table, column.name) if alone else header, []).append(column)
    return [tuple(group) for group in groups.values()]


def pair_columns(
    columns: Sequence[Seen], sources: Sequence[Source], same: Sequence[tuple[str, str]]
) -> list[Group]:
    """Group the columns by what the user said, then by header, then by content."""
    names = Counter(column.name for column in columns)
    spoken_for = {name for pair in same for name in pair if sources[-1].right and names[name] < 2}
    groups = _by_header(columns, spoken_for)
    for left, right in same:
        ones = [c for c in columns if c.name == left and not sources[c.table].right]
        others = [
            c for c in columns if c.name == right and sources[c.table].right == sources[-1].right
        ]
        if ones and others:
            groups = _joined(groups, ones[0], others[0])
    return [_agreed(group) for group in _by_content(groups, sources)]
