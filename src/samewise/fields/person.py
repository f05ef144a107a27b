"""People's names, whole or in parts."""

from functools import cache

import numpy as np
import polars as pl
from nicknames import NickNamer

from samewise.core.arrays import Array, Indices, Levels, Rows
from samewise.fields.cleaning import fold, groups, squash
from samewise.fields.column import Column, combine, stack
from samewise.fields.glimpse import Glimpse, share
from samewise.fields.kind import (
    Compare,
    Comparison,
    Key,
    Kind,
    Level,
    Parts,
    ladder,
    piece,
    speller,
    whole,
)
from samewise.fields.organization import TELLTALES
from samewise.kernels.spelling import ABSENT, CONTAINED, INITIAL, SAME, SIMILAR, TYPO

_TITLES = "mr|mrs|ms|miss|mx|dr|prof|rev|fr|hon|sir|dame|capt|col|lt|sgt|herr|frau|mme|mlle|sra"
_CREDENTIALS = "md|phd|esq|cpa|dds|dmd|dvm|jd|mba|rn|mph|msw|edd|cfa"
_SUFFIXES = "jr|jnr|junior|sr|snr|senior|ii|iii|iv|2nd|3rd|4th"
_SUFFIX_SPELLINGS = {
    **{"jnr": "jr", "junior": "jr", "ii": "jr", "2nd": "jr", "snr": "sr", "senior": "sr"},
    **{"3rd": "iii", "4th": "iv"},
}
_PARTICLES = "van|von|de|del|della|der|den|di|da|dos|du|la|le|el|al|bin|ibn|ter|ten|st|mc|mac"

HEADERS = {
    "first_name": "(first|given|christian|fore|nick|preferred|f) ?(names?|nm)|first$|given$|"
    "vorname|prenom|voornaam|fornavn|imie|imya|primer nombre",
    "middle_name": "(middle|m) ?(names?|nm|initials?)|middle$|mi$",
    "last_name": "(last|family|sur|maiden|birth|married|l) ?(names?|nm)|last$|family$|maiden$|"
    "nachname|familienname|nom( de famille)?$|apellidos?|cognome|achternaam|sobrenome|nazwisko|"
    "familiya|efternavn",
    "suffix": "suffix|generation",
}
NAME_HEADER = "names?|nm|nombre|nome|naam|navn|nimi"
_PERSON_HEADER = "full ?name|person|patient|author|employee|contact|director|inventor|student"

_DIRECT, _SIBLING = 1, 2


@cache
def _nicknames() -> tuple[pl.Series, Array]:
    """Known given names, and how each is related to each; the last row is for all other names."""
    lookup = NickNamer().nickname_lookup
    links = pl.DataFrame({"name": list(lookup), "short": [list(s) for s in lookup.values()]})
    links = links.explode("short")
    names = pl.concat([links["name"], links["short"]]).unique().sort()
    links = links.select(pl.all().cast(pl.Enum(names)).to_physical())
    siblings = links.join(links, on="name")
    related = np.zeros((len(names) + 1, len(names) + 1), np.uint8)
    related[siblings["short"], siblings["short_right"]] = _SIBLING
    related[links["name"], links["short"]] = related[links["short"], links["name"]] = _DIRECT
    return names, related


def is_given_name(values: pl.Series) -> pl.Series:
    return values.is_in(_nicknames()[0].implode())


def is_name_shaped(words: pl.Series) -> pl.Series:
    """Two to five words, or a short run of Chinese characters, and nothing of an organization."""
    shaped = words.str.contains(r"^[a-z]+( [a-z]+){1,4}$|^\p{Han}{2,4}$")
    return shaped & ~words.str.contains(TELLTALES)


def _recognise(column: Glimpse) -> dict[str, float]:
    if column.share(r"\d|@") > 0.3 or column.word_count > 6:
        return {}
    scores = {role: 0.9 for role, header in HEADERS.items() if column.named(header)}
    if column.named(f"({HEADERS['first_name']}) (and )?({HEADERS['last_name']})|first and"):
        scores = {}
    elif column.word_count < 1.5 and column.share(r"\p{Han}") < 0.5:
        if share(is_given_name(column.words)) > 0.45 and column.distinct > 2:
            scores.setdefault("first_name", 0.6)
        if column.share(rf"^(?:{_SUFFIXES})\.?$") > 0.8 and column.share("^[js]r") > 0:
            scores.setdefault("suffix", 0.6)
        return scores
    shaped = share(is_name_shaped(column.words))
    if shaped < 0.6:
        return scores
    parts = _split(_tidy(column.values))
    known = share(is_given_name(parts["given"]) | is_given_name(parts["family"]))
    # Places and shops bear given names too, but they repeat their words more than people do.
    plausible = (
        (column.named(NAME_HEADER) or known > 0.2) and shaped > 0.9 and column.word_count < 3.2
    )
    plausible &= column.variety > 0.05 or column.distinct > 50
    if known > 0.4 or column.named(_PERSON_HEADER) or plausible:
        scores["person_name"] = 0.85 if known > 0.4 else 0.72
    return scores


def _tidy(values: pl.Series) -> pl.Series:
    """Words and commas, without remarks in brackets, titles and credentials."""
    text = fold(values).str.replace_all(r"\(.*?\)|\".*?\"|['-]", "")
    text = text.str.replace_all(r"\b(ph|m|j)\.d\b", "${1}d").str.replace_all(r"[^\w,]+", " ")
    text = text.str.replace_all(rf"(^|,) ?(?:(?:{_TITLES}) )+", "$1")
    return text.str.replace(rf"(?:[ ,]+(?:{_CREDENTIALS}))+[ ,]*$", "").str.strip_chars(" ,")


def _take_suffix(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    pattern = rf"[ ,]+({_SUFFIXES})( ?,|$)"
    suffix = text.str.extract(pattern).replace(_SUFFIX_SPELLINGS)
    return text.str.replace(pattern, "$2").str.strip_chars(" ,"), suffix


def _split(text: pl.Series) -> dict[str, pl.Series]:
    text, suffix = _take_suffix(text)
    # Put the surname last: it leads before a comma, before closing initials, and in Chinese.
    for surname_first in (
        r"^([^,]*?) ?, ?(.*)$",
        r"^(\w\w+) ((?:\w\w+ )?\w(?: \w)?)$",
        r"^(\p{Han})(\p{Han}+)$",
    ):
        text = text.str.replace(surname_first, "$2|$1")
    text = text.str.replace(rf"^([^|]+?) ((?:(?:{_PARTICLES}) )*[^| ]+)$", "$1|$2")
    parts = groups(text, r"^(?:(?<given>[^ |]*) ?(?<middle>[^|]*)\|)?(?<family>.*)$")
    return {name: squash(values) for name, values in parts.items()} | {"suffix": suffix}


def clean(values: pl.Series, role: str) -> dict[str, pl.Series]:
    if role == "suffix":
        return {"suffix": _take_suffix(" " + squash(fold(values)))[1]}
    text = _tidy(values)
    if role == "first_name":
        parts = groups(_take_suffix(text)[0], r"^(?<given>.*?)(?: (?<middle>\w))?$")
        return {"given": squash(parts["given"]), "middle": parts["middle"]}
    if role == "middle_name":
        return {"middle": squash(text)}
    if role == "last_name":
        text, suffix = _take_suffix(text)
        return {"family": squash(text), "suffix": suffix}
    return _split(text)


def _nickname_codes(given: Column) -> Array:
    names = _nicknames()[0]
    known = given.values.cast(pl.Enum(names), strict=False).to_physical().fill_null(len(names))
    return given.spread(known.to_numpy().astype(np.int32), len(names))


def comparer(parts: Parts) -> Compare:
    rows = len(parts["given"].codes)
    # One set of codes for both, so that a given name can be compared with a surname.
    spell = speller(stack([parts["given"], parts["family"]]))
    spell_middle, spell_suffix = speller(parts["middle"]), speller(parts["suffix"], words=False)
    nickname, related = _nickname_codes(parts["given"]), _nicknames()[1]

    def compare(left: Rows, right: Rows) -> list[Levels]:
        given, family = spell(left, right), spell(left + rows, right + rows)
        kin = related.take(nickname.take(left) * len(related) + nickname.take(right))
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
                kin == _DIRECT,
                given == TYPO,
                given == INITIAL,
                (given <= SIMILAR) | (kin == _SIBLING),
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


PERSON_NAME = Kind(
    name="person_name",
    pieces=tuple(HEADERS),
    parts=("given", "middle", "family", "suffix"),
    recognise=_recognise,
    clean=clean,
    comparer=comparer,
    comparisons=(
        Comparison(
            "first name",
            (
                Level("same", 0.74, 5e-3, agrees=True),
                Level("swapped with the last name", 0.01, 1e-6, agrees=True),
                Level("nickname", 0.08, 2e-3, agrees=True),
                Level("one typo", 0.08, 3e-3, agrees=True),
                Level("initial", 0.03, 2e-3),
                Level("similar", 0.03, 5e-3),
                Level("different", 0.03, 0.98),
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
        Key("names in either order", _in_either_order, 0.62),
    ),
    repeats=True,
)
