"""Keyed hashes of two or three fields together, which agree exactly or not at all.

Keys that have a field in common agree together, so they are no independent evidence. They are
compared in groups, and in each the best key that agrees counts.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from samewise.core.arrays import Levels, Rows
from samewise.fields.cleaning import blank
from samewise.fields.kind import Compare, Comparison, Key, Kind, Level, Parts, ladder, whole

PREFIX = "key_"
LETTERS = 12


class _Rung(NamedTuple):
    name: str
    m: float
    u: float
    # The keys that reach it, each as its ingredients joined by underscores.
    keys: str


# Relatives share a surname, an address and a phone. So each key has something that they do not.
_GROUPS = {
    "identifier keys": (
        _Rung("same", 0.6, 1e-9, "identifier initial_identifier birth_identifier"),
    ),
    "second identifier keys": (
        _Rung("same", 0.6, 1e-9, "identifier2 initial_identifier2 birth_identifier2"),
    ),
    "name keys": (
        _Rung("with the email", 0.25, 1e-9, "initial_email name_email"),
        _Rung("with the phone", 0.15, 1e-8, "first_phone name_phone"),
        _Rung("with the address", 0.2, 1e-7, "first_address name_address"),
        _Rung("with the postcode", 0.05, 1e-6, "first_last_postcode first_postcode name_postcode"),
        _Rung("with the city", 0.03, 1e-6, "first_last_city first_city name_city"),
        _Rung("both names", 0.03, 1e-6, "first_last"),
    ),
    "birth keys": (
        _Rung("with the email", 0.25, 1e-9, "birth_email"),
        _Rung("with the phone", 0.15, 1e-8, "birth_phone"),
        _Rung("with the address", 0.2, 1e-7, "birth_address"),
        _Rung("with the last name", 0.1, 1e-7, "birth_last"),
        # Without addresses, any place reaches this level. Saved models fix its name.
        _Rung(
            "with the initial and postcode",
            0.02,
            1e-7,
            "birth_initial_postcode birth_postcode birth_city",
        ),
    ),
    "name and birth keys": (
        _Rung("both names and date", 0.45, 1e-8, "names_birth"),
        _Rung("first name and date", 0.1, 2e-7, "first_birth name_birth"),
        _Rung("both names and year", 0.05, 2e-7, "names_year"),
    ),
}


def _columns(*rungs: _Rung) -> tuple[str, ...]:
    return tuple(PREFIX + key for rung in rungs for key in rung.keys.split())


COLUMNS = tuple(column for rungs in _GROUPS.values() for column in _columns(*rungs))


def ingredients_of(column: str) -> list[str]:
    return column.removeprefix(PREFIX).split("_")


def _clean(values: pl.Series, role: str) -> dict[str, pl.Series]:
    return {role: blank(values, values.str.len_bytes() != LETTERS)}


def _comparer(parts: Parts) -> Compare:
    codes = {name: column.codes for name, column in parts.items() if len(column.values)}

    def grade(rungs: tuple[_Rung, ...], left: Rows, right: Rows) -> Levels:
        reached, known = np.zeros((len(rungs), len(left)), bool), np.zeros(len(left), bool)
        for agrees, rung in zip(reached, rungs, strict=True):
            for name in codes.keys() & _columns(rung):
                one, other = codes[name].take(left), codes[name].take(right)
                both = (one | other) >= 0
                agrees |= both & (one == other)
                known |= both
        return ladder(*reached, missing=~known)

    return lambda left, right: [grade(rungs, left, right) for rungs in _GROUPS.values()]


def _comparison(name: str, rungs: tuple[_Rung, ...]) -> Comparison:
    levels = [Level(rung.name, rung.m, rung.u, agrees=True) for rung in rungs]
    none = Level("none agrees", 1 - sum(rung.m for rung in rungs), 1)
    return Comparison(name, (*levels, none), parts=_columns(*rungs))


HASHED_KEYS = Kind(
    name="hashed_keys",
    recognise=lambda _column: {},
    clean=_clean,
    comparer=_comparer,
    comparisons=tuple(_comparison(name, rungs) for name, rungs in _GROUPS.items()),
    keys=tuple(Key(column.removeprefix(PREFIX), whole(column), 0.4) for column in COLUMNS),
    parts=COLUMNS,
    pieces=COLUMNS,
    encoded=True,
)
