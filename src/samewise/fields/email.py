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
from samewise.kernels.spelling import ABSENT, SAME, SIMILAR, TYPO

_NOBODY = r"^(?:no|none|na|n/a|null|no[._-]?e?mail|no[._-]?reply|unknown|test|x+)@"


def _recognise(column: Glimpse) -> dict[str, float]:
    addresses = column.share(r"^\S+@\S+\.\S+$")
    return {"email": 1.0} if addresses > (0.2 if column.named("e? ?mail") else 0.6) else {}


def _clean(values: pl.Series, _role: str) -> dict[str, pl.Series]:
    address = fold(values).str.replace_all(r"^mailto:|.*<|[\s>]|\+[^@]*", "")
    address = blank(address, address.str.contains(_NOBODY))
    return {"value": address, "user": address.str.splitn("@", 2).struct[0]}


def _comparer(parts: Parts) -> Compare:
    spell, users = speller(parts["value"], words=False), parts["user"].codes

    def compare(left: Rows, right: Rows) -> list[Levels]:
        grade, user = spell(left, right), users.take(left)
        same_user = (user == users.take(right)) & (user >= 0)
        return [
            ladder(
                grade == SAME, grade == TYPO, same_user, grade <= SIMILAR, missing=grade == ABSENT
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
            shared=0.03,
            # Addresses are made from names, so namesakes have similar ones.
            follows={"first name": 0.002},
        ),
    ),
    keys=(Key("before the @", whole("user"), 0.75),),
    repeats=True,
    distinctive=True,
)
