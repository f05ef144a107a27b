"""People's names, whole or in parts."""

import numpy as np
import polars as pl

from samewise.core.arrays import Hashes, Indices, Levels, Rows
from samewise.fields.cleaning import squash
from samewise.fields.column import combine, stack
from samewise.fields.given_names import DIRECT, SIBLING, is_given_name, kinship
from samewise.fields.glimpse import Glimpse, share
from samewise.fields.kind import (
    Compare,
    Comparison,
    Key,
    Kind,
    Level,
    Parts,
    Portable,
    ladder,
    piece,
    speller,
    whole,
)
from samewise.fields.name_customs import name_speller
from samewise.fields.name_parser import SUFFIXES, read_name
from samewise.fields.organization import TELLTALES
from samewise.kernels.hashing import chained
from samewise.kernels.lookups import fetch
from samewise.kernels.spelling import ABSENT, CONTAINED, DIFFERENT, INITIAL, SAME, SIMILAR, TYPO

HEADERS = {
    "first_name": "(first|given|christian|fore|nick|preferred|f) ?(names?|nm)|first$|given$|"
    "vorname|prenom|voornaam|fornavn|imie|imya",
    "middle_name": "(middle|m) ?(names?|nm|initials?)|middle$|mi$",
    "last_name": "(last|family|sur|maiden|birth|married|l) ?(names?|nm)|last$|family$|maiden$|"
    "nachname|familienname|nom( de famille)?$|cognome|achternaam|sobrenome|nazwisko|"
    "familiya|efternavn",
    "suffix": "suffix|generation",
}
_PARTS = ("given", "middle", "family", "suffix")
NAME_HEADER = "names?|nm|nombre|nome|naam|navn|nimi|fio"
_PERSON_HEADER = "full ?name|person|patient|author|employee|contact|director|inventor|student"


def is_name_shaped(words: pl.Series) -> pl.Series:
    """Two to five words, or a short run of Chinese characters, and nothing of an organization."""
    shaped = words.str.contains(r"^[a-z]+( [a-z]+){1,4}$|^[\p{Han}\p{Hangul}]{2,4}$")
    return shaped & ~words.str.contains(TELLTALES)


def _recognise(column: Glimpse) -> dict[str, float]:
    if column.share(r"^[^a-z]*\d|@") > 0.3 or column.word_count > 6:
        return {}
    scores = {role: 0.9 for role, header in HEADERS.items() if column.named(header)}
    if column.share(r"\d") > 0.3:
        return scores if column.named(r"\w*names?") else {}
    if column.named(f"({HEADERS['first_name']}) (and )?({HEADERS['last_name']})|first and"):
        scores = {}
    elif scores and column.share(r"[\p{Han}\p{Hangul}]") > 0.5:
        return scores
    elif column.word_count < 1.5 and column.share(r"[\p{Han}\p{Hangul}]") < 0.5:
        if share(is_given_name(column.words)) > 0.45 and column.distinct > 2:
            scores.setdefault("first_name", 0.6)
        if column.share(rf"^(?:{SUFFIXES})\.?$") > 0.8 and column.share("^[js]r") > 0:
            scores.setdefault("suffix", 0.6)
        return scores
    shaped = share(is_name_shaped(column.words))
    if shaped < 0.6:
        return scores
    parts = clean(column.values, "person_name")
    known = share(is_given_name(parts["given"]) | is_given_name(parts["family"]))
    # Places and shops bear given names too, but they repeat their words more than people do.
    plausible = (
        (column.named(NAME_HEADER) or known > 0.2) and shaped > 0.9 and column.word_count < 3.2
    )
    plausible &= column.variety > 0.05 or column.distinct > 50
    if known > 0.4 or column.named(_PERSON_HEADER) or plausible:
        scores["person_name"] = 0.85 if known > 0.4 else 0.72
    return scores


def clean(values: pl.Series, role: str) -> dict[str, pl.Series]:
    parts = read_name(values, role)
    return {name: squash(parts[name]) for name in _PARTS if name in parts}


def comparer(parts: Parts) -> Compare:
    rows = len(parts["given"].codes)
    # One set of codes for both, so that a given name can be compared with a surname.
    spell = name_speller(stack([parts["given"], parts["family"]]))
    spell_middle, spell_suffix = speller(parts["middle"]), speller(parts["suffix"], words=False)
    related, starts = kinship(parts["given"]), piece("given", 0, 2)(parts)
    numbered = parts["given"].spread(parts["given"].values.str.contains("[0-9]$").to_numpy(), False)
    any_numbered = numbered.any()

    def compare(left: Rows, right: Rows) -> list[Levels]:
        given, family = spell(left, right), spell(left + rows, right + rows)
        kin, alike = related(left, right), fetch(starts, left) == fetch(starts, right)
        if any_numbered:
            # Pseudonyms such as `user17` and `user18` are no typos of each other.
            others = numbered[left] & numbered[right] & (given != SAME)
            given[others], alike[others] = DIFFERENT, False
        swapped, half_swapped = np.zeros((2, len(left)), bool)
        unlike = np.flatnonzero((given > TYPO) & (family > TYPO))
        a, b = left[unlike], right[unlike]
        one, other = spell(a, b + rows), spell(a + rows, b)
        swapped[unlike] = np.maximum(one, other) <= CONTAINED
        half_swapped[unlike] = np.minimum(one, other) <= TYPO
        middle, suffix = spell_middle(left, right), spell_suffix(left, right)
        return [
            ladder(
                given == SAME,
                swapped,
                kin == DIRECT,
                given == TYPO,
                given == INITIAL,
                (given <= SIMILAR) | (kin == SIBLING) | alike,
                missing=given == ABSENT,
            ),
            ladder(
                (family == SAME) | swapped,
                family == TYPO,
                family == CONTAINED,
                half_swapped,
                family <= SIMILAR,
                missing=(family == ABSENT) & ~half_swapped,
            ),
            ladder(middle == SAME, middle <= SIMILAR, missing=middle == ABSENT),
            ladder(suffix == SAME, missing=suffix == ABSENT),
        ]

    return compare


def _in_either_order(parts: Parts) -> Indices:
    given, family = np.split(stack([parts["given"], parts["family"]]).codes, 2)
    return combine(np.minimum(given, family), np.maximum(given, family))


def _hashed_in_either_order(parts: Parts) -> Hashes:
    given, family = parts["given"].hashes, parts["family"].hashes
    return chained("", np.minimum(given, family), np.maximum(given, family))


PERSON_NAME = Kind(
    name="person_name",
    pieces=tuple(HEADERS),
    parts=_PARTS,
    recognise=_recognise,
    clean=clean,
    comparer=comparer,
    comparisons=(
        Comparison(
            "first name",
            (
                Level("same", 0.77, 5e-3, agrees=True),
                Level("swapped with the last name", 0.01, 1e-6, agrees=True),
                Level("nickname", 0.08, 2e-3, agrees=True),
                Level("one typo", 0.08, 3e-3, agrees=True),
                Level("initial", 0.03, 2e-3),
                Level("similar", 0.025, 0.02),
                Level("different", 0.003, 0.98),
            ),
            parts=("given",),
            anchor=True,
            naming=True,
        ),
        Comparison(
            "last name",
            (
                Level("same", 0.82, 1e-3, agrees=True),
                Level("one typo", 0.08, 5e-4, agrees=True),
                Level("part of the other", 0.02, 5e-4, agrees=True),
                Level("the other's first name", 0.01, 5e-4),
                Level("similar", 0.02, 2e-3),
                Level("different", 0.05, 0.995),
            ),
            parts=("family",),
            shared=0.7,
            naming=True,
        ),
        Comparison(
            "middle name",
            (
                Level("same", 0.65, 0.03, agrees=True),
                Level("initial or similar", 0.3, 0.03),
                Level("different", 0.05, 0.94),
            ),
            parts=("middle",),
            # It may be a patronymic, which brothers share.
            shared=0.3,
        ),
        Comparison(
            "suffix", (Level("same", 1, 0.5), Level("different", 0, 0.5)), parts=("suffix",)
        ),
    ),
    keys=(
        Key("first name", whole("given"), 0.7),
        Key("first initial", piece("given", 0, 1), 0.88),
        Key("last name", whole("family"), 0.8),
        Key("start of last name", piece("family", 0, 3), 0.87),
        Key("names in either order", Portable(_in_either_order, _hashed_in_either_order), 0.62),
    ),
    repeats=True,
)
