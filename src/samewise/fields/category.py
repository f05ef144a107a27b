"""Values from a limited set: a label, a city, a state or country, a sex."""

from dataclasses import replace

import polars as pl

from samewise.core.arrays import Levels, Rows
from samewise.fields.cleaning import fold, squash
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

_SEXES = {
    **dict.fromkeys(["male", "man", "boy", "masculino", "homme", "maennlich", "mannlich"], "m"),
    **dict.fromkeys(["female", "woman", "girl", "w", "femenino", "femme", "weiblich"], "f"),
    "u": "",
}


def clean_sex(values: pl.Series) -> pl.Series:
    return squash(fold(values)).replace(_SEXES)


def _clean(values: pl.Series, _role: str) -> dict[str, pl.Series]:
    return {"value": squash(fold(values))}


def _comparer(parts: Parts) -> Compare:
    spell = speller(parts["value"])

    def compare(left: Rows, right: Rows) -> list[Levels]:
        grade = spell(left, right)
        return [ladder(grade == SAME, grade == TYPO, grade <= SIMILAR, missing=grade == ABSENT)]

    return compare


def _levels(m: float, u: float) -> tuple[Level, ...]:
    return (
        Level("same", m, u, agrees=True),
        Level("one typo", 0.03, u / 20, agrees=True),
        Level("similar", 0.03, u / 10),
        Level("different", 0.94 - m, 1 - u),
    )


CATEGORY = Kind(
    name="category",
    recognise=lambda _column: {"category": 0.1},
    clean=_clean,
    comparer=_comparer,
    comparisons=(
        Comparison("category", _levels(0.78, 0.05), shared=0.3, incidental=True, labels=True),
    ),
    keys=(Key("whole", whole("value"), 0.7),),
)


def _recognise_city(column: Glimpse) -> dict[str, float]:
    header = "city|town|suburb|locality|village|municipality|borough|ort|stadt|ville|ciudad|citta"
    return {"city": 0.91} if column.named(header) and column.share(r"\d") < 0.5 else {}


_PLACES = {"address": 0.8, "distance": 0.9, "postcode": 0.9}
CITY = replace(
    CATEGORY,
    name="city",
    recognise=_recognise_city,
    comparisons=(
        Comparison("city", _levels(0.8, 0.05), shared=0.85, follows=_PLACES, labels=True),
    ),
)


def _recognise_region(column: Glimpse) -> dict[str, float]:
    header = "state|province|region|county|country|bundesland|land|pays|pais"
    return {"region": 0.91} if column.named(header) and column.word_count < 4 else {}


REGION = replace(
    CATEGORY,
    name="region",
    recognise=_recognise_region,
    comparisons=(
        Comparison(
            "region", _levels(0.88, 0.2), shared=0.9, follows=_PLACES | {"city": 0.9}, labels=True
        ),
    ),
)


def _recognise_sex(column: Glimpse) -> dict[str, float]:
    named = column.named("sex|gender|geschlecht|sexe|sexo|pol") and column.distinct < 50
    return {"sex": 0.93} if named or column.share("^(?:m|f|male|female)$") > 0.9 else {}


SEX = replace(
    CATEGORY,
    name="sex",
    recognise=_recognise_sex,
    clean=lambda values, _role: {"value": clean_sex(values)},
    comparisons=(
        Comparison("sex", _levels(0.92, 0.5), follows={"first name": 0.95}, lasting=True),
    ),
    keys=(Key("whole", whole("value"), 0.95),),
)
