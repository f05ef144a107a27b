"""Hashed keys. A key that is missing or common is replaced by noise that looks like any other."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain

import numpy as np
import polars as pl

from samewise.core.arrays import Array, Indices
from samewise.core.threads import batches
from samewise.fields.column import Column, combine
from samewise.fields.hashed_keys import COLUMNS, LETTERS, ingredients_of
from samewise.kernels.hashing import factorize, mix
from samewise.privacy.secret import Secret

# A key that more different records than this have could be guessed from its frequency.
_MOST_HOLDERS = 20
# And one that a stranger is this likely to have would also make false links.
_MOST_STRANGERS = 0.02
# These stand in for the keys with an address. Without them, one gap or slip leaves a record no key.
_LOOSE = ("first_last", "first_postcode", "first_city", "birth_postcode", "birth_city")
_ALPHABET = np.frombuffer(b"abcdefghijklmnopqrstuvwxyz234567" * 8, np.uint8)


def choose_keys(
    ingredients: Collection[str], issued: Collection[str], *, addressed: bool
) -> tuple[str, ...]:
    """The keys that the ingredients allow, less those that a surer one makes needless.

    `addressed` says that nearly all records have an address.
    """
    have = set(ingredients)

    def wanted(parts: list[str]) -> bool:
        if parts[-1].startswith("identifier"):
            # One that is not `issued` to a person may be a family's, and does not stand alone.
            alone = parts[-1] in issued or not have & {"initial", "birth"}
            return alone == (len(parts) == 1)
        if "_".join(parts) in _LOOSE and addressed:
            return False
        return parts[-1] != "city" or "postcode" not in have

    recipes = {key: ingredients_of(key) for key in COLUMNS}
    return tuple(key for key, parts in recipes.items() if set(parts) <= have and wanted(parts))


def as_letters(rows: Array) -> pl.Series:
    """Each row of bytes as text that no spreadsheet takes for a formula; five bits a letter."""
    return pl.Series(_ALPHABET.take(rows)).cast(pl.List(pl.UInt8)).cast(pl.Binary).cast(pl.String)


def _holders(codes: Indices, different: Indices) -> Array:
    """For each row, how many of the `different` rows have its code."""
    return np.bincount(codes[different] + 1, minlength=codes.max(initial=0) + 2)[codes + 1]


def _showable(columns: Sequence[Column], different: Indices) -> Indices:
    """A code for each combination that may be shown, and -1 for the other rows."""
    codes = combine(*(column.codes for column in columns))
    holders = _holders(codes, different)
    each = np.array([_holders(column.codes, different) for column in columns])
    # How many strangers would have the key if its ingredients were dealt out at random.
    # A handful of rows says little about how common a value is.
    population = max(len(different), 200)
    strangers = population * ((each - holders) / population).prod(axis=0)
    # Where everybody has one birthday, a key of surname and birthday is a key of the surname.
    varied = (each <= max(len(different) // 10, _MOST_HOLDERS)).sum(axis=0) >= min(len(each), 2)
    return np.where(varied & (holders <= _MOST_HOLDERS) & (strangers <= _MOST_STRANGERS), codes, -1)


def hashed_key(
    key: str, found: Mapping[str, Column], different: Indices, secret: Secret, noise: Secret
) -> pl.Series:
    """`different` has one row for each set of rows that say the same."""
    columns = [found[name] for name in ingredients_of(key)]
    codes = _showable(columns, different)
    letters = noise.noise(key, len(codes) * LETTERS, "u1").reshape(-1, LETTERS)
    shown = np.flatnonzero(codes >= 0)
    places, firsts = factorize(mix(np.zeros(len(shown), np.uint64), codes[shown]))
    cells = [column.values.gather(column.codes[shown[firsts]]) for column in columns]
    texts = pl.select(pl.concat_str(cells, separator="\x1f").cast(pl.Binary)).to_series()
    messages = chain.from_iterable(texts[some].to_list() for some in batches(len(texts), 1 << 14))
    letters[shown] = secret.derive(key).macs(messages)[places, :LETTERS]
    return as_letters(letters).alias(key)
