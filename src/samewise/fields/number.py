"""Quantities: prices, amounts, sizes and counts."""

import numpy as np
import polars as pl

from samewise.core.arrays import Indices, Levels, Rows
from samewise.fields.cleaning import fold, witnesses
from samewise.fields.glimpse import Glimpse
from samewise.fields.kind import (
    Compare,
    Comparison,
    Key,
    Kind,
    Level,
    Parts,
    ladder,
    on_steps,
    whole,
)

_GAPS = (0.002, 0.01, 0.03, 0.1, 0.25, 0.5)


def parse(values: pl.Series) -> pl.Series:
    """Numbers without units or separators. The column as a whole says what a comma means."""
    text = fold(values).str.replace_all(r"[ ']|([a-z])\.", "$1")
    # Accountants write (5.00) and 5.00-.
    negative = text.str.contains(r"^\D*-|^\(.*\)$|\d-$")
    text = text.str.extract(r"([0-9.,]*[0-9](?:e[-+]?[0-9]+)?)")

    def decimal_marks(mark: str, other: str) -> float:
        not_thousands = rf"\{mark}(?:\d{{1,2}}|\d{{4,}})(?:e|$)|^(?:0|\d{{4,}})\{mark}"
        after_thousands = rf"\{other}.*\{mark}|\{other}\d{{3}}\{other}"
        return float(witnesses(text).str.contains(f"{not_thousands}|{after_thousands}").sum())

    if decimal_marks(",", ".") > decimal_marks(".", ","):
        text = text.str.replace_many([".", ","], ["", "."])
    numbers = text.str.replace_all(",", "", literal=True).cast(pl.Float64, strict=False)
    numbers = (-numbers).zip_with(negative.fill_null(False), numbers)
    return numbers.set(~numbers.is_finite().fill_null(False), None)


def _recognise(column: Glimpse) -> dict[str, float]:
    named = column.named("price|amount|cost|total|income|salary|weight|height|value|size|count")
    # Folding spells a currency sign in letters. Without such a header, letters start a code.
    currency = r"[a-z]{0,3}[$.]?" if named else r"(?:\$|eur|gbp|usd|l|y)?"
    shape = rf"^[-+(]?{currency} ?-?[\d.,' ]*\d ?(?:%|\)|,?-|[a-z]{{1,3}}\.?)?$"
    if column.share(shape) < 0.85 or column.distinct <= 2:
        return {}
    return {"number": 0.8 if named else 0.5}


def _comparer(parts: Parts) -> Compare:
    numbers = parts["value"].numbers()

    def compare(left: Rows, right: Rows) -> list[Levels]:
        a, b = numbers.take(left), numbers.take(right)
        gap, size = np.abs(a - b), np.maximum(np.abs(a), np.abs(b))
        return [ladder(gap == 0, *(gap <= size * share for share in _GAPS), missing=np.isnan(gap))]

    return compare


def _magnitude(parts: Parts) -> list[Indices]:
    steps = np.log1p(np.abs(parts["value"].numbers())) / 0.1
    return [np.nan_to_num(steps, nan=-1).astype(np.int32)]


NUMBER = Kind(
    name="number",
    recognise=_recognise,
    clean=lambda values, _role: {"value": parse(values).cast(pl.String)},
    comparer=_comparer,
    comparisons=(
        Comparison(
            "number",
            (
                Level("same", 0.5, 0.01, agrees=True),
                *(
                    Level(f"within {gap:.1%}", m, u)
                    for gap, m, u in zip(
                        _GAPS,
                        (0.05, 0.06, 0.07, 0.09, 0.08, 0.07),
                        (0.002, 0.008, 0.02, 0.05, 0.11, 0.2),
                        strict=True,
                    )
                ),
                Level("different", 0.08, 0.6),
            ),
            graded=True,
            incidental=True,
            shared=0.1,
        ),
    ),
    keys=(Key("whole", whole("value"), 0.5), Key("rough size", on_steps(_magnitude), 0.65)),
    pairs_by_content=False,
    by_column=True,
)
