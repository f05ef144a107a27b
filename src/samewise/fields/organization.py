"""Names of businesses, institutions and other organizations."""

import polars as pl

from samewise.fields import text
from samewise.fields.cleaning import any_word, fold, replace_words, words
from samewise.fields.glimpse import Glimpse, share
from samewise.fields.kind import Comparison, Kind

_LEGAL_FORMS = (
    "inc incorporated corp corporation co company llc llp lp pllc plc ltd limited gmbh ag kg sa "
    "sarl sas srl spa bv nv pty pte oy oyj ltda"
).split()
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
HEADER = (
    "compan(y|ies)|business|org|organi[sz]ation|firma?|employer|institution|agency|vendor|"
    "supplier|dba|empresa|societe|unternehmen"
)


def _recognise(column: Glimpse) -> dict[str, float]:
    if column.share("[a-z]|\\p{Han}") < 0.7 or column.word_count > 12:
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
    name = without_dots(folded)
    core = replace_words(name, _SHORT_FORMS | dict.fromkeys([*_LEGAL_FORMS, "the", "and"], ""))
    return {"value": core.zip_with(core != "", name), "codes": text.codes_in(folded)}


ORGANIZATION = Kind(
    name="organization",
    parts=("value", "codes"),
    recognise=_recognise,
    clean=clean,
    comparer=text.comparer,
    comparisons=(
        Comparison("name", text.LEVELS, graded=True, wordy=text.WORDY, anchor=True, naming=True),
        text.CODES,
    ),
    keys=text.KEYS,
    repeats=True,
    search="value",
)
