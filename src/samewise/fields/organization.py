"""Names of businesses, institutions and other organizations."""

import numpy as np
import polars as pl

from samewise.core.arrays import Levels, Rows
from samewise.fields import text
from samewise.fields.cleaning import any_word, blank, fold, replace_words, words
from samewise.fields.glimpse import Glimpse, share
from samewise.fields.kind import Compare, Comparison, Key, Kind, Parts, whole
from samewise.fields.wording import WORDING

_LEGAL_FORMS = (
    "inc incorporated corp corporation co company llc llp lp pllc plc ltd limited gmbh ag kg sa "
    "sarl sas srl spa bv nv pty pte oy oyj ltda ooo oao zao pao"
).split()
_LONG_LEGAL_FORMS = (
    "(?:股份)?(?:有限)?(?:责任)?公司|株式会社|limited liability company|"
    "obshchestvo s ogranichennoy otvetstvennost'yu"
)
_TRADES = (
    "association bank bar cafe center centre church city clinic club college committee council "
    "county department enterprises foundation fund grill group holdings hospital hotel industries "
    "institute insurance international kitchen laboratories market partners pizza properties "
    "restaurant school services shop society solutions sons store studio supply systems "
    "technologies trust union university and of the"
).split()
# Words that people's names do not have.
TELLTALES = any_word(_LEGAL_FORMS + _TRADES)

_SHORT_FORMS = {
    "association": "assn",
    "assoc": "assn",
    "brothers": "bros",
    "center": "ctr",
    "centre": "ctr",
    "department": "dept",
    "institute": "inst",
    "international": "intl",
    "laboratories": "lab",
    "laboratory": "lab",
    "labs": "lab",
    "manufacturing": "mfg",
    "mount": "mt",
    "national": "natl",
    "saint": "st",
    "services": "svc",
    "service": "svc",
    "svcs": "svc",
    "university": "univ",
}
# An acronym and its name count as a similarity of 0.6.
_AS_ACRONYM = 4
HEADER = (
    "compan(y|ies)|business|org|organi[sz]ation|firma?|employer|institution|agency|vendor|"
    "supplier|dba|school|hospital|empresa|societe|unternehmen"
)


def _recognise(column: Glimpse) -> dict[str, float]:
    lettered, codes = column.share(r"[a-z\p{Han}\p{Hangul}]"), column.share(r"^\S*\d\S*$")
    if lettered < 0.7 or codes > 0.5 or column.word_count > 12:
        return {}
    if column.named(f"{HEADER}|names?") and column.variety > 0.05:
        return {"organization": 0.7}
    if share(column.words.str.contains(any_word(_LEGAL_FORMS))) > 0.25:
        return {"organization": 0.65}
    return {}


def without_dots(folded: pl.Series) -> pl.Series:
    """Words, with `l.l.c.` as one."""
    return words(folded.str.replace_all(r"\b([a-z])\.([a-z])\b(?:\.([a-z])\b)?", "$1$2$3"))


def clean(values: pl.Series, _role: str) -> dict[str, pl.Series]:
    folded = fold(values.str.head(200))
    name = without_dots(folded.str.replace(_LONG_LEGAL_FORMS, ""))
    core = replace_words(name, _SHORT_FORMS | dict.fromkeys([*_LEGAL_FORMS, "the", "and"], ""))
    core = core.zip_with(core != "", name)
    return {"value": core, "codes": text.codes_in(folded), "acronym": _acronym(core)}


def _acronym(names: pl.Series) -> pl.Series:
    """The initials of three words or more, or one word that is short enough to be initials."""
    initials = names.str.replace_all(r"(?-u:\B)[a-z0-9]+|(?: (?:of|for|de|at|in))? ", "")
    acronyms = initials.zip_with(names.str.contains(" .* "), names)
    return blank(acronyms, ~acronyms.str.contains("^[a-z]{3,6}$"))


def _comparer(parts: Parts) -> Compare:
    compare_texts, acronyms = text.comparer(parts), parts["acronym"].codes
    names = parts["value"]
    one_word = names.spread(~names.values.str.contains(" ", literal=True).to_numpy(), False)

    def compare(left: Rows, right: Rows) -> list[Levels]:
        levels, codes, wording = compare_texts(left, right)
        spelt_out = (acronyms[left] == acronyms[right]) & (acronyms[left] >= 0)
        spelt_out &= one_word[left] != one_word[right]
        levels = np.where(spelt_out, np.minimum(levels, _AS_ACRONYM), levels)
        return [levels, codes, wording * ~spelt_out]

    return compare


ORGANIZATION = Kind(
    name="organization",
    parts=("value", "codes", "acronym"),
    recognise=_recognise,
    clean=clean,
    comparer=_comparer,
    comparisons=(
        Comparison("name", text.LEVELS, graded=True, wordy=text.WORDY, anchor=True, naming=True),
        text.CODES,
        WORDING,
    ),
    keys=(*text.KEYS, Key("acronym", whole("acronym"), 0.55)),
    repeats=True,
    search="value",
    weighed=text.WEIGHED,
)
