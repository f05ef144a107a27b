"""A kind of your own in one call, from a way to clean values and a way to compare them."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from samewise.core.arrays import Levels, Rows
from samewise.fields.cleaning import plain
from samewise.fields.glimpse import Glimpse
from samewise.fields.kind import Compare, Comparison, Key, Kind, Level, Parts, ladder, piece, whole
from samewise.fields.registry import register_kind

Similarity = Callable[[pl.Series, pl.Series], ArrayLike]


def add_kind(
    name: str,
    *,
    clean: Callable[[pl.Series], pl.Series] = plain,
    similarity: Similarity | None = None,
    cuts: Sequence[float] = (0.9, 0.8),
    pattern: str | None = None,
) -> Kind:
    """Register a kind, for use as `fields={"column": name}`.

    `clean` takes a column's distinct values as text. `similarity` takes two series of cleaned
    values and gives a number for each pair; each of the `cuts` makes a level of agreement below
    "same". A column whose values mostly match `pattern`, in any letter case, is recognised unasked.
    """
    cuts = sorted(cuts, reverse=True) if similarity else []

    def recognise(column: Glimpse) -> dict[str, float]:
        return {name: 1.1} if pattern and column.share(f"(?i)^(?:{pattern})$") > 0.8 else {}

    def comparer(parts: Parts) -> Compare:
        column = parts["value"]

        def compare(left: Rows, right: Rows) -> list[Levels]:
            a, b = column.codes.take(left), column.codes.take(right)
            missing, scores = (a < 0) | (b < 0), np.full(len(a), -np.inf)
            unequal = np.flatnonzero((a != b) & ~missing)
            if similarity and len(unequal):
                scores[unequal] = similarity(column.values[a[unequal]], column.values[b[unequal]])
            return [ladder(a == b, *(scores >= cut for cut in cuts), missing=missing)]

        return compare

    levels = (
        Level("same", 0.75, 1e-6, agrees=True),
        *(
            Level(f"similarity from {cut}", 0.2 / len(cuts), 1e-5, agrees=cut == cuts[0])
            for cut in cuts
        ),
        Level("different", 0.05, 1),
    )
    return register_kind(
        Kind(
            name=name,
            recognise=recognise,
            clean=lambda values, _role: {"value": clean(values).cast(pl.String)},
            comparer=comparer,
            comparisons=(Comparison(name, levels, graded=True),),
            keys=(Key("whole", whole("value")), Key("start", piece("value", 0, 3), 0.85)),
            search="value" if similarity else None,
        )
    )
