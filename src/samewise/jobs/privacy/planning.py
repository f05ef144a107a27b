"""Choosing what to encode: the first party's schema, and the second party's columns for it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from samewise.core.errors import SamewiseError, unknown_column
from samewise.core.model import Field, Variant
from samewise.fields.column import Column
from samewise.fields.glimpse import header_words
from samewise.fields.identifier import ISSUED
from samewise.fields.registry import kind_of
from samewise.fields.source import Source
from samewise.jobs.options import Options
from samewise.privacy.ingredients import OF_KIND, for_keys, ingredient
from samewise.privacy.keys import choose_keys
from samewise.privacy.probes import cleaning_digest
from samewise.privacy.schema import Filters, Hardening, Schema, SchemaField
from samewise.training.fields import find_fields

_NAMED = ("person_name", "organization", "person_or_organization")
_UNUSED = "not in the schema"


@dataclass(frozen=True)
class Plan:
    """The fields to encode, each with the names of its ingredients, and the columns left out."""

    fields: Sequence[tuple[Field, Sequence[str]]]
    left_out: dict[str, str]


def _completes(one: Field, other: Field) -> bool:
    """Whether they are pieces of one field, under headers that have nothing in common."""
    roles = [*one.left[0], *other.left[0]]
    pieces = kind_of(one.kind).pieces
    return len(set(roles)) == len(roles) and all(role in pieces for role in roles)


def _fields_in(source: Source, roles: Mapping[str, str]) -> tuple[list[Field], dict[str, str]]:
    fields, left_out = find_fields([source], [list(source.columns)], roles, ())
    whole: list[Field] = []
    for field in (field for field in fields if not field.joined):
        place = next((p for p, earlier in enumerate(whole) if _completes(earlier, field)), None)
        if place is None:
            whole.append(field)
        else:
            first, *others = whole[place].left
            whole[place] = replace(whole[place], left=(first | field.left[0], *others))
    return whole, left_out


def _columns(fields: Iterable[Field | SchemaField]) -> list[str]:
    variants = (v for f in fields for v in (f.left if isinstance(f, Field) else f.columns))
    return list(dict.fromkeys(name for variant in variants for name in variant.values()))


def _is_issued(field: Field | SchemaField) -> bool:
    """Whether its header names an identifier that an authority gives to one holder."""
    return re.search(rf"\b(?:{ISSUED})\b", header_words(_columns([field])[0])) is not None


def _own_name(fields: Sequence[Field], source: Source) -> Field | None:
    """The records' own name, and not their employer's or their director's."""
    named = [field for kind in (*_NAMED, "text") for field in fields if field.kind == kind]
    filled = [max((source.columns[c].codes >= 0).sum() for c in field.columns) for field in named]
    return next(
        (f for f, count in zip(named, filled, strict=True) if 2 * count > max(filled)), None
    )


def _first_plan(source: Source, options: Options) -> Plan:
    """The identifying fields. A diagnosis or an income is encoded only when asked for."""
    fields, left_out = _fields_in(source, options.fields)
    asked = {*options.use, *options.fields}
    own = _own_name(fields, source)
    taken: Counter[str] = Counter()
    chosen: list[tuple[Field, Sequence[str]]] = []
    for field in fields:
        sorts = OF_KIND.get(field.kind, ("name",) if field is own else ())
        if field is not own and (field.kind in _NAMED or not sorts):
            if not asked & set(field.columns):
                left_out |= dict.fromkeys(field.columns, "does not say who")
                continue
            sorts = ("other",)
        taken.update(sorts)
        chosen.append(
            (field, [f"{sort}{taken[sort] if taken[sort] > 1 else ''}" for sort in sorts])
        )
    return Plan(chosen, left_out)


def new_schema(
    plan: Plan, found: Mapping[str, Column], filters: Filters, hardening: Hardening
) -> Schema:
    # To the nearest quarter, since the other party reads it off the schema.
    filled = {name: round(4 * (column.codes >= 0).mean()) / 4 for name, column in found.items()}

    def weight(name: str) -> int:
        # A gap is filled with a decoy, so a column with many gaps is mostly noise.
        return max(round(ingredient(name).weight * filled[name]), 1)

    fields = tuple(
        SchemaField(field.kind, field.left, {name: weight(name) for name in present})
        for field, names in plan.fields
        if (present := [name for name in names if name in found])
    )
    usable = [name for name, column in for_keys(found).items() if len(column.values)]
    issued = [name for field in fields if _is_issued(field) for name in field.weights]
    addressed = filled.get("address") == 1
    keys = choose_keys(usable, issued, addressed=addressed) if filters == "record" else ()
    return Schema(fields, keys, filters, hardening, cleaning_digest(fields))


def _own_names(schema: Schema, source: Source, options: Options) -> dict[str, str]:
    """This table's column for each of the schema's that has its name, or is paired by --same."""
    theirs = _columns(schema.fields)
    own = {name: name for name in theirs if name in source.columns}
    for left, right in options.same:
        if left not in theirs:
            raise unknown_column(left, theirs, "The left side of --same, which is the schema's,")
        if right not in source.columns:
            raise unknown_column(right, source.columns, "--same")
        own[left] = right
    return own


def _may_be(wanted: SchemaField, field: Field) -> bool:
    """By kind alone. Two codes or categories with other headers need not mean the same."""
    if field.kind == wanted.kind == "identifier":
        return _is_issued(field) and _is_issued(wanted)
    return field.kind == wanted.kind and field.kind in OF_KIND


def _roles(schema: Schema, own: Mapping[str, str], source: Source, options: Options) -> Variant:
    """A paired column plays its partner's role, unless it plainly is another of the same kind."""
    kinds = {c: f.kind for f in _fields_in(source, options.fields)[0] for c in f.columns}
    roles = {
        own[name]: role
        for wanted in schema.fields
        for variant in wanted.columns
        for role, name in variant.items()
        if name in own and (own[name] != name or kinds.get(name) != wanted.kind)
    }
    return roles | dict(options.fields)


def _second_plan(schema: Schema, source: Source, options: Options) -> Plan:
    """The table's fields for those of the schema: by their columns' names, and then by kind."""
    if cleaning_digest(schema.fields) != schema.cleaning:
        raise SamewiseError(
            "The schema was made where values are cleaned otherwise than here, so the encodings "
            "would not meet. Both parties need the same versions of samewise, Polars and anyascii."
        )
    own = _own_names(schema, source, options)
    free, left_out = _fields_in(source, _roles(schema, own, source, options))
    partners: dict[int, Field] = {}

    def pair(place: int, fitting: Sequence[Field]) -> None:
        partners[place] = fitting[0]
        free.remove(fitting[0])

    for place, wanted in enumerate(schema.fields):
        names = {own.get(name) for name in _columns([wanted])}
        if fitting := [f for f in free if f.kind == wanted.kind and names & set(f.columns)]:
            pair(place, fitting)
    for place, wanted in enumerate(schema.fields):
        fitting = [field for field in free if _may_be(wanted, field)]
        # Of two people's names, nothing says which is meant.
        if place not in partners and len(fitting) == 1:
            pair(place, fitting)
    chosen = [(partners[p], tuple(schema.fields[p].weights)) for p in sorted(partners)]
    return Plan(chosen, left_out | dict.fromkeys(_columns(free), _UNUSED))


def plan(source: Source, options: Options, schema: Schema | None) -> Plan:
    return _second_plan(schema, source, options) if schema else _first_plan(source, options)


def lacking(schema: Schema, plan: Plan, found: Mapping[str, Column]) -> list[str]:
    """The first party's columns that this table has nothing for, unless one may be overlooked."""
    missing = [field for field in schema.fields if not set(field.weights) <= set(found)]
    unused = [name for name, why in plan.left_out.items() if why == _UNUSED]
    if missing and (unused or not found):
        role, theirs = next(iter(missing[0].columns[0].items()))
        raise SamewiseError(
            f"The schema has {', '.join(_columns(missing[:1]))} ({missing[0].kind}), which no "
            f"column here plainly holds. Name one with --same {theirs}=COLUMN or --field "
            f"COLUMN={role}. If there is none, set the other columns aside with --ignore or "
            f"--use: {', '.join(unused[:10])}."
        )
    return _columns(missing)
