"""Bloom filters of single fields. Each kind means what its clear one does, on Dice levels."""

from collections.abc import Mapping
from dataclasses import replace

from samewise.fields.address import ADDRESS
from samewise.fields.bloom import grader, only_base64
from samewise.fields.category import CATEGORY, CITY, REGION, SEX
from samewise.fields.date import BIRTH_DATE
from samewise.fields.email import EMAIL
from samewise.fields.identifier import IDENTIFIER
from samewise.fields.kind import Compare, Comparison, Key, Kind, Level, Parts, whole
from samewise.fields.organization import ORGANIZATION
from samewise.fields.person import PERSON_NAME
from samewise.fields.phone import PHONE
from samewise.fields.postcode import POSTCODE

PREFIX = "filter_"
_CUTS = (1, 0.75, 0.6, 0.45, 0.3, 0.15)
# How the matches that neither agree nor plainly differ are spread, and the unrelated pairs.
_M, _U = (0.25, 0.3, 0.2, 0.15, 0.1), (2e-4, 1e-3, 4e-3, 0.02, 0.08)


def _on_dice(clear: Comparison, part: str) -> Comparison:
    same, different = clear.levels[0], clear.levels[-1]
    between = 1 - same.m - different.m
    levels = [
        Level(f"Dice from {cut}", between * m, u, agrees=cut >= 0.6)
        for cut, m, u in zip(_CUTS[1:], _M, _U, strict=True)
    ]
    return replace(clear, levels=(same, *levels, different), parts=(part,), wordy=(), partial=None)


def _filtered(clear: Kind, ingredients: Mapping[str, str]) -> Kind:
    """`ingredients` names the part for each of the clear kind's first comparisons."""
    parts = {PREFIX + ingredient: part for ingredient, part in ingredients.items()}
    comparisons = tuple(map(_on_dice, clear.comparisons, parts.values()))

    def comparer(found: Parts) -> Compare:
        graders = [grader(found[part], _CUTS) for part in parts.values()]
        return lambda left, right: [grade(left, right) for grade in graders]

    return Kind(
        name=f"{clear.name}_filter",
        recognise=lambda _column: {},
        clean=lambda values, role: {parts.get(role, "value"): only_base64(values)},
        comparer=comparer,
        comparisons=comparisons,
        keys=tuple(
            Key(one.name if len(parts) > 1 else "whole", whole(*one.parts), one.levels[0].m)
            for one in comparisons
        ),
        parts=tuple(parts.values()),
        pieces=tuple(parts),
        distinctive=clear.distinctive,
        most_holders=clear.most_holders,
        search=clear.search,
        encoded=True,
    )


OTHER_FILTER = _filtered(CATEGORY, {"other": "value"})
FIELD_FILTERS = (
    _filtered(PERSON_NAME, {"first": "given", "last": "family"}),
    *(
        _filtered(kind, {ingredient: "value"})
        for ingredient, kind in {
            "name": ORGANIZATION,
            "birth": BIRTH_DATE,
            "sex": SEX,
            "address": ADDRESS,
            "postcode": POSTCODE,
            "city": CITY,
            "region": REGION,
            "phone": PHONE,
            "email": EMAIL,
            "identifier": IDENTIFIER,
        }.items()
    ),
    OTHER_FILTER,
)
