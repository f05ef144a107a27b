"""A column that names both people and organizations, as lists of donors and owners do."""

import numpy as np
import polars as pl

from samewise.core.arrays import Levels, Rows
from samewise.core.protocols import MISSING
from samewise.fields import organization, person
from samewise.fields.cleaning import fold
from samewise.fields.given_names import is_given_name
from samewise.fields.glimpse import Glimpse, share
from samewise.fields.kind import Compare, Comparison, Kind, Level, Parts, ladder

_PERSON, _ORGANIZATION = 1, 2
_TRADE = r"[a-z]{4}(?:ing|ics|tions?|ments?|gets|ware|works|tech|ery|ical|tive)$"


def _sort(values: pl.Series, given: pl.Series) -> pl.Series:
    """Whether each name is a person's, an organization's, or could be either (null)."""
    words = organization.without_dots(fold(values))
    # No list has every given name, so two or three words that name no trade are a person too.
    likely = ~words.str.contains(_TRADE) & (words.str.count_matches(" ") <= 2)
    return pl.select(
        pl.when(words.str.contains(organization.TELLTALES))
        .then(_ORGANIZATION)
        .when(person.is_name_shaped(words) & (is_given_name(given) | likely))
        .then(_PERSON)
    ).to_series()


def _recognise(column: Glimpse) -> dict[str, float]:
    if not 1.5 < column.word_count < 5 or column.share(r"^\d") > 0.3:
        return {}
    given = person.clean(column.values, "person_name")["given"]
    sorts = _sort(column.values, given)
    # Henry High is a school, if many names end in that word.
    endings = column.words.str.extract(r"(\w+)$").to_frame("word")
    trade = endings.select(pl.len().over("word") > 5 + 0.02 * pl.len()).to_series()
    people = share((sorts == _PERSON) & is_given_name(given) & ~trade)
    firms = share(sorts == _ORGANIZATION)
    return {"person_or_organization": 0.88} if people > 0.15 and firms > 0.03 else {}


def _clean(values: pl.Series, role: str) -> dict[str, pl.Series]:
    as_person = person.clean(values, "person_name")
    sort = _sort(values, as_person["given"]).cast(pl.String)
    return organization.clean(values, role) | as_person | {"sort": sort}


def _comparer(parts: Parts) -> Compare:
    as_people, as_organizations = person.comparer(parts), organization.ORGANIZATION.comparer(parts)
    sorts = np.nan_to_num(parts["sort"].numbers()).astype(np.uint8)

    def compare(left: Rows, right: Rows) -> list[Levels]:
        seen = sorts.take(left) | sorts.take(right)
        people, mixed = seen == _PERSON, seen == _PERSON | _ORGANIZATION
        return [
            *(np.where(people, levels, MISSING) for levels in as_people(left, right)),
            *(
                np.where(people | mixed, MISSING, levels)
                for levels in as_organizations(left, right)
            ),
            ladder(~mixed, missing=np.zeros_like(mixed)),
        ]

    return compare


PERSON_OR_ORGANIZATION = Kind(
    name="person_or_organization",
    parts=(*organization.ORGANIZATION.parts, *person.PERSON_NAME.parts, "sort"),
    recognise=_recognise,
    clean=_clean,
    comparer=_comparer,
    comparisons=(
        *person.PERSON_NAME.comparisons,
        *organization.ORGANIZATION.comparisons,
        Comparison(
            "person or organization",
            (Level("may be the same", 1, 0.7), Level("one of each", 0, 0.3)),
            parts=("sort",),
        ),
    ),
    keys=(*person.PERSON_NAME.keys, *organization.ORGANIZATION.keys),
    search="value",
    weighed=organization.ORGANIZATION.weighed,
)
