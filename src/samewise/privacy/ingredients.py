"""What is taken from a table's cleaned fields to be encoded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from samewise.core.model import Field
from samewise.fields.cleaned import Cleaned, clean
from samewise.fields.cleaning import blank
from samewise.fields.column import Column, distinct
from samewise.fields.source import Source
from samewise.fields.whole_text import first_filled, whole_text

_LONGEST = 100


@dataclass(frozen=True)
class Ingredient:
    # Its share of a record's filter. What tells relatives apart has the most.
    weight: int
    # The parts of its field, all of which a row must have; none for the field as one text.
    parts: tuple[str, ...] = ()
    # Whether a q-gram counts only at its own place, as in a date.
    positional: bool = False


INGREDIENTS = {
    "first": Ingredient(20, ("given",)),
    "last": Ingredient(14, ("family",)),
    "name": Ingredient(40),
    "birth": Ingredient(22, ("year", "month", "day"), positional=True),
    "sex": Ingredient(4),
    "address": Ingredient(12),
    "postcode": Ingredient(4, positional=True),
    "city": Ingredient(3),
    "region": Ingredient(1),
    "phone": Ingredient(6, positional=True),
    "email": Ingredient(10, ("user",)),
    "identifier": Ingredient(14, positional=True),
    "other": Ingredient(6),
}
# The kinds that say who a record is about, and what they give.
OF_KIND = {
    "person_name": ("first", "last"),
    "organization": ("name",),
    "person_or_organization": ("name",),
    "birth_date": ("birth",),
    **{
        kind: (kind,)
        for kind in ("sex", "address", "postcode", "city", "region", "phone", "email", "identifier")
    },
}


def ingredient(name: str) -> Ingredient:
    """A number tells apart several of one sort."""
    return INGREDIENTS[name.rstrip("0123456789")]


def _text(name: str, field: Cleaned) -> Column:
    parts = [first_filled(field, part) for part in ingredient(name).parts]
    if len(parts) < 2:
        return parts[0] if parts else whole_text(field)
    # A date without its day keeps its year, which stands first.
    first, *rest = (part.cells() for part in parts)
    return distinct(first + pl.select(pl.concat_str(rest, ignore_nulls=True)).to_series())


def gather(field: Field, names: Sequence[str], source: Source) -> dict[str, Column]:
    """The ingredients with these `names`, from one field."""
    cleaned = clean(field, [source])
    found = {name: _text(name, cleaned) for name in names}
    return {name: one.map(lambda v: v.str.head(_LONGEST)) for name, one in found.items()}


def for_keys(found: Mapping[str, Column]) -> dict[str, Column]:
    """The ingredients as keys take them, with the looser ones that survive a slip."""
    ready = dict(found)
    if "first" in found:
        ready["initial"] = found["first"].map(lambda names: names.str.head(1))
    if "birth" in found:
        ready["year"] = found["birth"].map(lambda dates: dates.str.head(4))
        ready["birth"] = found["birth"].map(lambda dates: blank(dates, dates.str.len_bytes() < 8))
    if "first" in found and "last" in found:
        one, other = pl.lit(found["first"].cells()), pl.lit(found["last"].cells())
        in_order = pl.when(one < other).then(one + " " + other).otherwise(other + " " + one)
        ready["names"] = distinct(pl.select(in_order).to_series())
    return ready
