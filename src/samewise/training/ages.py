"""Finding the year in which a column of ages was true, so that it can meet dates of birth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samewise.blocking.keys import make_blocks, offered_keys
from samewise.core.model import Field
from samewise.core.pairs import Shape, concat
from samewise.fields.cleaned import Cleaned, clean
from samewise.fields.source import Source

# Ages that only meet other ages need no particular year.
_ANY_YEAR = 2000


def has_ages(field: Field) -> bool:
    return any("age" in variant for variant in field.left + field.right)


def date_ages(
    field: Field, others: Sequence[Cleaned], sources: Sequence[Source], shape: Shape
) -> Field:
    """Set `age_in` to the commonest sum of age and year of birth among records that look alike."""
    parts = clean(replace(field, age_in=_ANY_YEAR), sources).parts
    born, by_age = (parts[name].numbers()[: shape.records] for name in ("year", "year_by_age"))
    ages = _ANY_YEAR - by_age
    sums = [born + ages]
    keys = list(offered_keys(others, shape.records).values())
    rules = [[key] for key in keys] + [[a, b] for a, b in zip(keys, keys[2:], strict=False)]
    blocks = [make_blocks(rule, shape) for rule in rules]
    # Unrelated pairs spread their sums over a lifetime, and the true ones pile up on two years.
    sharp = sorted((b for b in blocks if b.count), key=lambda b: abs(np.log(b.count / shape.left)))
    pairs = concat(b.pairs(slice(0, min(b.count, 100_000))) for b in sharp[:3])
    sums += [born[pairs.left] + ages[pairs.right], born[pairs.right] + ages[pairs.left]]
    years = np.concatenate(sums)
    years = years[~np.isnan(years)].astype(np.int64)
    if not len(years):
        return replace(field, age_in=_ANY_YEAR)
    return replace(field, age_in=int(np.convolve(np.bincount(years), [2, 3, 2], "same").argmax()))
