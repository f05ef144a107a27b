"""Putting columns together into fields, and leaving out those that are no evidence."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from samewise.core.model import Field, Variant
from samewise.fields import address, date, organization, person
from samewise.fields.encoded import encoded_fields, made_by_encode
from samewise.fields.identifier import ISSUED
from samewise.fields.kind import Kind
from samewise.fields.lists import OWNER
from samewise.fields.registry import kind_of
from samewise.fields.source import Source
from samewise.training.roles import VAGUE, Group, Seen, pair_columns, see

# Words that say which kind, piece or variant a column is, and not whose it is.
_NOT_WHOSE = "|".join(
    [
        *person.HEADERS.values(),
        person.NAME_HEADER,
        organization.HEADER,
        address.HEADER,
        date.BIRTH,
        r"date|dt|year|yr|yyyy|yy|month|mon|mo|mm|day|dd|age|of|and|the|as|line|\d+",
        r"first|last|full|legal|preferred|former|previous|prior|old|new|current|other|trade|trading",
        r"alt\w*|alias|aka|primary|secondary|main|home|work|office|business|personal|day|evening",
        r"mailing|billing|shipping|physical|house|building|number|no|num|nr|apt|apartment|unit|suite",
        r"\w*phones?|tel|telefon\w*|mobile?|cell|e? ?mail|url|web\w*|zip\w*|post\w*|code",
        r"lat|latitude|lon|lng|long|longitude",
    ]
)
WHOLE_RECORD = "whole record"
_WORDED = {*VAGUE, "person_name", "person_or_organization", "list", "address", "city"}
_OF_BIRTH = f"{date.BIRTH}|age|^(?:year|month|day)$"
_MEANINGLESS = r"\w|col|column|field|var|unnamed"


def _whose(column: Seen, kind: Kind) -> str:
    """What is left of a header such as `spouse_first_name` without the kind's own words."""
    header = column.glimpse.header
    if not kind.pairs_by_content and re.fullmatch(rf"(?:{_MEANINGLESS}) ?\d*", header):
        return header
    rest = re.sub(rf"\b(?:{_NOT_WHOSE}|{_MEANINGLESS})\b", "", header)
    return " ".join(sorted(rest.split()))


def _tables(columns: Sequence[Seen]) -> set[int]:
    return {column.table for column in columns}


def _gather(groups: Sequence[Group]) -> list[tuple[Kind, list[Seen]]]:
    """The columns of each field."""
    found: list[tuple[Kind, str, list[Seen]]] = []
    for group in groups:
        kind = kind_of(group[0].role)
        whose = _whose(group[0], kind)
        for other_kind, other_whose, columns in found:
            if other_kind is not kind or other_whose != whose:
                continue
            taken = {(c.table, c.role) for c in columns} & {(c.table, c.role) for c in group}
            if kind.repeats or (not taken and kind.name not in VAGUE):
                columns += group
                break
        else:
            found.append((kind, whose, list(group)))

    # A field that each table has under its own words is still one: `donor` and `full_name`.
    fields: list[tuple[Kind, list[Seen]]] = []
    for kind, _, columns in found:
        for other_kind, others in fields:
            if other_kind is not kind or _tables(columns) & _tables(others):
                continue
            says_so = all(c.glimpse.named(_OF_BIRTH) for c in (*columns, *others))
            if kind.name not in VAGUE[:3] if kind.pairs_by_content else says_so:
                others += columns
                break
        else:
            fields.append((kind, columns))
    return fields


def _variants(columns: Sequence[Seen], kind: Kind) -> tuple[Variant, ...]:
    variants: list[Variant] = []
    for table in sorted(_tables(columns)):
        by_role = {
            role: names
            for role in kind.roles
            if (names := [c.name for c in columns if c.table == table and c.role == role])
        }
        first = {role: names[0] for role, names in by_role.items()}
        for nth in zip_longest(*by_role.values()):
            own = {role: name for role, name in zip(by_role, nth, strict=True) if name}
            # A nickname goes with the one last name; a second whole name needs nothing more.
            pieces = {role: name for role, name in first.items() if role != kind.name}
            variant = own if kind.name in own else pieces | own
            if variant not in variants:
                variants.append(variant)
    return tuple(variants)


def _no_evidence(columns: Sequence[Seen], sources: Sequence[Source], all_alike: bool) -> str | None:
    """Why these columns cannot tell records apart, if they cannot."""
    if sources[-1].right and len(_tables(columns)) < 2:
        return "no partner in the other table"
    if any(column.by_user for column in columns):
        return None
    glimpses = [column.glimpse for column in columns]
    filled = sum(glimpse.filled for glimpse in glimpses)
    values = {value for glimpse in glimpses if glimpse.distinct == 1 for value in glimpse.values}
    if (
        len(values) == 1
        and all(g.distinct == 1 for g in glimpses)
        and filled >= 30
        and not all_alike
    ):
        return "the same in every row"
    unique = len(columns) == 1 and glimpses[0].distinct == glimpses[0].rows > 1
    counter = glimpses[0].share(r"^\d+$") == 1 and glimpses[0].named(
        r"^$|index|row|unnamed|column|id"
    )
    if unique and not glimpses[0].named(ISSUED) and (columns[0].role == "identifier" or counter):
        return "different in every row"
    return None


def _name(columns: Sequence[Seen], kind: Kind, taken: set[str]) -> str:
    names = [column.name for column in columns if column.table == columns[0].table]
    short = kind.name.removeprefix("person_")
    name = short if len(names) > 1 and short not in taken else names[0]
    while name in taken:
        name += "'"
    return name


def _with_owner(field: Field, fields: Sequence[Field]) -> Field:
    """Tell a list whose it is, where one column holds a person's whole name."""
    person = next((other for other in fields if other.kind == "person_name"), None)
    if field.kind != "list" or person is None:
        return field

    def owned(lists: Sequence[Variant], names: Sequence[Variant]) -> tuple[Variant, ...]:
        owner = [{OWNER: name["person_name"]} for name in names if "person_name" in name]
        return tuple(variant | owner[0] if len(owner) == 1 else variant for variant in lists)

    return replace(
        field, left=owned(field.left, person.left), right=owned(field.right, person.right)
    )


def _whole_record(
    fields: Sequence[Field], seen: Sequence[Seen], sources: Sequence[Source]
) -> list[Field]:
    """All the short texts as one, for things whose words stray from one column to another."""
    kinds = {field.kind for field in fields}
    if not kinds & {"text", "organization"} or "birth_date" in kinds:
        return []
    worded = [
        column
        for column in seen
        if kind_of(column.role).name in _WORDED
        and column.glimpse.word_count < 20
        and column.glimpse.distinct > 10
        and column.glimpse.filled > 0.05 * column.glimpse.rows
    ]
    left, right = (
        tuple(
            {"text": name}
            for name in dict.fromkeys(c.name for c in worded if sources[c.table].right == side)
        )
        for side in (False, True)
    )
    if not left or (sources[-1].right and not right):
        return []
    return [Field(WHOLE_RECORD, "text", left[:12], right[:12], joined=True)]


def find_fields(
    sources: Sequence[Source],
    evidence: Sequence[Sequence[str]],
    roles: Mapping[str, str],
    same: Sequence[tuple[str, str]],
) -> tuple[list[Field], dict[str, str]]:
    """The fields in each table's `evidence` columns, and the columns left out, with the reason."""
    encoded = encoded_fields(evidence, link=sources[-1].right)
    evidence = [[n for n in names if n not in made_by_encode(names)] for names in evidence]
    left_out = {
        name: "empty"
        for source, names in zip(sources, evidence, strict=True)
        for name in names
        if not len(source.columns[name].values)
    }
    usable = [
        [name for name in names if len(source.columns[name].values)]
        for source, names in zip(sources, evidence, strict=True)
    ]
    seen = see(sources, usable, roles)
    all_alike = all(column.glimpse.distinct in (1, column.glimpse.rows) for column in seen)
    fields = list(encoded)
    for kind, columns in _gather(pair_columns(seen, sources, same)):
        if reason := _no_evidence(columns, sources, all_alike):
            left_out = dict.fromkeys((column.name for column in columns), reason) | left_out
            continue
        left, right = ([c for c in columns if sources[c.table].right == side] for side in (0, 1))
        name = _name(columns, kind, {field.name for field in fields})
        fields.append(Field(name, kind.name, _variants(left, kind), _variants(right, kind)))
    fields = [_with_owner(field, fields) for field in fields]
    fields += _whole_record(fields, seen, sources)
    used = {name for field in fields for name in field.columns}
    return fields, {name: reason for name, reason in left_out.items() if name not in used}
