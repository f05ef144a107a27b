"""Email addresses."""

import polars as pl

from samewise.core.arrays import Levels, Rows
from samewise.fields.cleaning import blank, fold
from samewise.fields.glimpse import Glimpse
from samewise.fields.kind import (
    Compare,
    Comparison,
    Key,
    Kind,
    Level,
    Parts,
    ladder,
    speller,
    whole,
)
from samewise.kernels.lookups import fetch
from samewise.kernels.spelling import ABSENT, SAME, SIMILAR, TYPO

_NOBODY = r"^(?:no|none|na|n/a|null|no[._-]?e?mail|no[._-]?reply|unknown|test|x+)@|^[^a-z0-9]*$"


def _recognise(column: Glimpse) -> dict[str, float]:
    addresses = column.share(r"^\S+@\S+\.\S+$")
    return {"email": 1.0} if addresses > (0.2 if column.named("e? ?mail") else 0.6) else {}


def _clean(values: pl.Series, _role: str) -> dict[str, pl.Series]:
    address = fold(values).str.replace_all(r"^mailto:|.*<|[\s>]|\+[^@]*", "")
    address = blank(address, address.str.contains(_NOBODY))
    return {"value": address, "user": address.str.splitn("@", 2).struct[0]}


def _comparer(parts: Parts) -> Compare:
    spell, users = speller(parts["value"], words=False), parts["user"]
    # jsmith and msmith are one edit apart, as are al and jo with two, but those are no typos.
    openings = users.map(lambda names: blank(names.str.head(1), names.str.len_bytes() < 5)).codes

    def compare(left: Rows, right: Rows) -> list[Levels]:
        grade, user, opening = spell(left, right), fetch(users.codes, left), fetch(openings, left)
        same_user = (user == fetch(users.codes, right)) & (user >= 0)
        mistyped = same_user | ((opening == fetch(openings, right)) & (opening >= 0))
        return [
            ladder(
                grade == SAME,
                mistyped & (grade == TYPO),
                same_user,
                mistyped & (grade <= SIMILAR),
                missing=grade == ABSENT,
            )
        ]

    return compare


EMAIL = Kind(
    name="email",
    parts=("value", "user"),
    recognise=_recognise,
    clean=_clean,
    comparer=_comparer,
    comparisons=(
        Comparison(
            "email",
            (
                Level("same", 0.7, 1e-7, agrees=True),
                Level("one typo", 0.05, 1e-5),
                Level("same before the @", 0.05, 1e-4),
                Level("two typos", 0.02, 1e-4),
                Level("different", 0.18, 0.9998),
            ),
            shared=0.1,
            serial=True,
            # Addresses are made from names, so namesakes have similar ones.
            follows={"first name": 0.002},
        ),
    ),
    keys=(Key("before the @", whole("user"), 0.75),),
    repeats=True,
    distinctive=True,
)
