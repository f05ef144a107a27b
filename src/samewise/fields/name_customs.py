"""How people's names are written in Cyrillic, Greek, Arabic and Chinese."""

from collections.abc import Callable

import numpy as np
import polars as pl
from anyascii import anyascii

from samewise.core.arrays import Levels, Rows
from samewise.fields.cleaning import groups
from samewise.fields.column import Column
from samewise.fields.given_names import is_given_name
from samewise.fields.kind import speller
from samewise.kernels.spelling import ABSENT, SIMILAR, TYPO

_PATRONYMIC = "[a-z]+(?:[oe]vich|[oe]vna|ichna)"
_SLAVIC_OR_GREEK = "[a-z-]+(?:[oe]va?|[iy]na?|sk(?:i?y|aya)|enko|uk|poulo[su]|[ai][dk]is?|ou)"


def one_word_each(values: pl.Series) -> pl.Series:
    """`Abd Allah` is one name and `son of` is none; nor do spaces part a Chinese name."""
    if not values.str.contains(r"[\u0600-\u06ff\p{Han}]").any():
        return values
    values = values.str.replace_all(r"\b(عبد|[أا]بو) +| (?:بن|بنت|ابن)( )", "$1$2")
    return values.str.replace_all(r"(\p{Han})\s+(\p{Han})", "$1$2")


def comma_after_surname(text: pl.Series, values: pl.Series) -> pl.Series:
    """In Cyrillic and Greek the surname may as well lead, without a comma to say so.

    `text` is the `values` in Latin letters.
    """
    some = (values.str.contains(r"[\u0370-\u04ff]") & ~text.str.contains(",")).arg_true()
    if not len(some):
        return text
    # An initial is one letter, though it may take two in Latin.
    names = text.gather(some).str.replace_all(r"\b(?:(y)[ua]|([cksz])h|(t)[sh])\b", "$1$2$3")
    first, second = groups(names, "^([^ ]+) ([^ ]{2,})").values()

    def like_a_surname(word: pl.Series) -> pl.Series:
        by_ending = word.str.contains(f"^{_SLAVIC_OR_GREEK}$").cast(pl.Int8)
        return by_ending - 2 * is_given_name(word).cast(pl.Int8)

    leads = like_a_surname(first) >= like_a_surname(second)
    leads &= ~second.str.contains(f"^{_PATRONYMIC}$")
    leads |= names.str.contains(f"^{_SLAVIC_OR_GREEK} [a-z]+ {_PATRONYMIC}$")
    marked = names.str.replace(" ", ",").zip_with(leads.fill_null(False), names)
    return text.clone().scatter(some, marked)


def name_speller(names: Column) -> Callable[[Rows, Rows], Levels]:
    """In Chinese a slip is another character of the same sound, or its traditional form."""
    spell = speller(names)
    if not names.values.str.contains(r"\p{Han}").any():
        return spell
    sounds = names.map(lambda values: pl.Series(map(anyascii, values), dtype=pl.String)).codes
    # Many names of one character sound alike.
    single = names.spread((names.values.str.len_chars() == 1).to_numpy(), False)
    slips = np.where(single, np.uint8(SIMILAR), np.uint8(TYPO))

    def grade(left: Rows, right: Rows) -> Levels:
        grades = spell(left, right)
        alike = (sounds[left] == sounds[right]) & (grades != ABSENT)
        return np.where(alike, np.minimum(grades, slips[left]), grades)

    return grade
