"""Web addresses."""

import polars as pl

from samewise.core.arrays import Levels, Rows
from samewise.fields.cleaning import fold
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
from samewise.kernels.spelling import ABSENT, SAME, TYPO


def _recognise(column: Glimpse) -> dict[str, float]:
    named = column.named(r"url|web\w*|site|homepage|domain|link")
    ending = "[a-z]{2,6}" if named else "com|org|net|edu|gov"
    addresses = column.share(rf"^(?:https?://|www\.|[a-z0-9.-]+\.(?:{ending})(?:/|$))")
    return {"url": 0.97} if addresses > 0.6 else {}


def _clean(values: pl.Series, _role: str) -> dict[str, pl.Series]:
    address = fold(values).str.strip_chars().str.replace(r"^(?:\w+://)?(?:www\d?\.)?", "")
    address = address.str.replace(r"/*(?:(?:index|default)\.\w+)?(?:#.*|\?utm_.*)?$", "")
    return {"value": address, "host": address.str.extract(r"^([^/?:]*)")}


def _comparer(parts: Parts) -> Compare:
    spell, pages = speller(parts["host"], words=False), parts["value"].codes

    def compare(left: Rows, right: Rows) -> list[Levels]:
        host, same = spell(left, right), pages.take(left) == pages.take(right)
        return [ladder(same, host == SAME, host == TYPO, missing=host == ABSENT)]

    return compare


URL = Kind(
    name="url",
    parts=("value", "host"),
    recognise=_recognise,
    clean=_clean,
    comparer=_comparer,
    comparisons=(
        Comparison(
            "web address",
            (
                Level("same", 0.68, 1e-5, agrees=True),
                Level("same site", 0.15, 1e-3),
                Level("one typo", 0.02, 1e-4),
                Level("different", 0.15, 0.999),
            ),
            shared=0.05,
            # The branches of a chain have its name and its site.
            follows={"name": 0.5},
        ),
    ),
    keys=(Key("site", whole("host"), 0.8),),
    repeats=True,
)
