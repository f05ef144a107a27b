"""Telephone numbers."""

import polars as pl

from samewise.fields import codes
from samewise.fields.cleaning import fold, without_filler
from samewise.fields.glimpse import Glimpse
from samewise.fields.kind import Comparison, Key, Kind, Level, piece

_HEADER = r"\w*phones?|tel|telefon\w*|telefoon|mobile?|cell|fax|handy|ph"


def _recognise(column: Glimpse) -> dict[str, float]:
    if column.share(r"^\W*(?:\d\W{0,3}){7,15}(?:(?:x|ext).*)?$") < 0.6:
        return {}
    if column.named(_HEADER):
        return {"phone": 0.96}
    written_as_one = column.share(r"^(?:\+|\(\d+\)|\d{3}\W\d{3}\W\d{4}$|0\d+ \d|[2-9]\d{9}$)")
    return {"phone": 0.6} if written_as_one > 0.6 else {}


def _clean(values: pl.Series, _role: str) -> dict[str, pl.Series]:
    digits = fold(values).str.replace_all(r"(?:x|ext|#).*|\.0$|[^0-9]", "")
    # The last nine digits are the same with or without a country code or a trunk zero.
    digits = without_filler(without_filler(digits).str.tail(9))
    return {"value": digits.set(digits.str.len_bytes().fill_null(0) < 5, None)}


PHONE = Kind(
    name="phone",
    recognise=_recognise,
    clean=_clean,
    comparer=codes.comparer,
    comparisons=(
        Comparison(
            "phone",
            (
                Level("same", 0.75, 1e-6, agrees=True),
                Level("one typo", 0.04, 1e-5, agrees=True),
                Level("two typos, or no area code", 0.02, 1e-4),
                Level("different", 0.19, 0.9999),
            ),
            shared=0.4,
            serial=True,
        ),
    ),
    keys=(Key("local number", piece("value", -7), 0.75),),
    repeats=True,
    distinctive=True,
)
