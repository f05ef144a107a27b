"""The kinds that are known, by name. A user's own are added here and used like the others."""

from samewise.core.errors import SamewiseError
from samewise.core.protocols import MISSING
from samewise.fields.address import ADDRESS
from samewise.fields.bloom import BLOOM
from samewise.fields.category import CATEGORY, CITY, REGION, SEX
from samewise.fields.date import BIRTH_DATE, DATE
from samewise.fields.email import EMAIL
from samewise.fields.field_filters import FIELD_FILTERS
from samewise.fields.glimpse import Glimpse
from samewise.fields.hashed_keys import HASHED_KEYS
from samewise.fields.identifier import IDENTIFIER
from samewise.fields.kind import Kind
from samewise.fields.lists import LIST
from samewise.fields.location import LOCATION
from samewise.fields.number import NUMBER
from samewise.fields.organization import ORGANIZATION
from samewise.fields.party import PERSON_OR_ORGANIZATION
from samewise.fields.person import PERSON_NAME
from samewise.fields.phone import PHONE
from samewise.fields.postcode import POSTCODE
from samewise.fields.text import TEXT
from samewise.fields.url import URL

_KINDS = {
    kind.name: kind
    for kind in (
        *(PERSON_NAME, ORGANIZATION, PERSON_OR_ORGANIZATION, SEX, BIRTH_DATE, DATE),
        *(ADDRESS, POSTCODE, CITY, REGION, LOCATION, PHONE, EMAIL, URL),
        *(IDENTIFIER, NUMBER, CATEGORY, TEXT, LIST),
        *(BLOOM, HASHED_KEYS, *FIELD_FILTERS),
    )
}
_BUILT_IN = dict(_KINDS)


def register_kind(kind: Kind) -> Kind:
    """Make a kind known to `fields=`, to recognition and to saved models."""
    if any(not 2 <= len(comparison.levels) <= MISSING for comparison in kind.comparisons):
        raise SamewiseError(f"Each comparison of {kind.name!r} needs 2 to {MISSING} levels.")
    _KINDS[kind.name] = kind
    return kind


def kinds() -> list[Kind]:
    return list(_KINDS.values())


def added() -> list[Kind]:
    """The kinds that the user registered."""
    return [kind for name, kind in _KINDS.items() if kind is not _BUILT_IN.get(name)]


def kind_of(role: str) -> Kind:
    """The kind that has this name, or a piece with this name."""
    for kind in reversed(_KINDS.values()):
        if role in kind.roles:
            return kind
    chosen_by_users = (kind for kind in _KINDS.values() if kind is BLOOM or not kind.encoded)
    known = ", ".join(role for kind in chosen_by_users for role in kind.roles)
    raise SamewiseError(
        f"There is no kind {role!r}. Choose from {known}; "
        "a kind of your own must first be given to samewise.add_kind."
    )


def recognise(column: Glimpse) -> str:
    """The role that a column most likely plays."""
    scores = {role: s for kind in _KINDS.values() for role, s in kind.recognise(column).items()}
    return max(scores, key=scores.__getitem__)
