"""Postcodes and ZIP codes."""

import polars as pl

from samewise.core.arrays import Levels, Rows
from samewise.fields.cleaning import fold, squash, without_filler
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
from samewise.kernels.spelling import ABSENT, CONTAINED, SAME, TYPO

_HEADER = r"zip\w*|post ?code|postal\w*|plz|postleitzahl|cp|cep|cap|pin ?code|indeks"
# The United States, Britain, Canada and the Netherlands.
_SHAPES = (
    r"^(?:\d{5}(?:-\d{4})?|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|"
    r"\d{4} ?[a-z]{2})$"
)


def _recognise(column: Glimpse) -> dict[str, float]:
    if column.named(_HEADER) and column.share(r"^.{0,8}\d.{0,8}$") > 0.6:
        return {"postcode": 0.96}
    return {"postcode": 0.58} if column.share(_SHAPES) > 0.85 else {}


def _clean(values: pl.Series, _role: str) -> dict[str, pl.Series]:
    code = squash(fold(values).str.replace(r"^\s*(\d{5})[- ]?\d{4}\s*$|^(\d+)[.,]00?$", "$1$2"))
    # Spreadsheets drop leading zeros, so a code has as many as make five digits, in any country.
    code = without_filler(code).replace("99999", None)
    numeric = code.str.contains("^[0-9]+$").fill_null(False)
    return {"value": code.str.strip_chars_start("0").str.zfill(5).zip_with(numeric, code)}


def _comparer(parts: Parts) -> Compare:
    spell = speller(parts["value"], words=False)
    districts = parts["value"].map(lambda codes: codes.str.head(-2)).codes

    def compare(left: Rows, right: Rows) -> list[Levels]:
        grade, district = spell(left, right), fetch(districts, left)
        near = (grade == CONTAINED) | ((district == fetch(districts, right)) & (district >= 0))
        return [ladder(grade == SAME, grade == TYPO, near, missing=grade == ABSENT)]

    return compare


POSTCODE = Kind(
    name="postcode",
    recognise=_recognise,
    clean=_clean,
    comparer=_comparer,
    comparisons=(
        Comparison(
            "postcode",
            (
                Level("same", 0.8, 5e-3, agrees=True),
                Level("one typo", 0.05, 0.02),
                Level("same district", 0.03, 0.015),
                Level("different", 0.12, 0.96),
            ),
            shared=0.85,
            follows={"address": 0.8, "distance": 0.8},
        ),
    ),
    keys=(Key("whole", whole("value"), 0.8),),
    repeats=True,
)
