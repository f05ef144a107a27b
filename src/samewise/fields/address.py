"""Street addresses, split into house number, street and unit."""

import polars as pl

from samewise.core.arrays import Levels, Rows
from samewise.fields.cleaning import any_word, fold, plain, replace_words, rewrite, squash, words
from samewise.fields.column import distinct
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
from samewise.kernels.lookups import fetch
from samewise.kernels.spelling import ABSENT, CONTAINED, SAME, SIMILAR, TYPO

_STREET_TYPES = (
    "street st avenue ave av road rd drive dr lane ln boulevard blvd blv court ct place pl square "
    "sq terrace ter parkway pkwy highway hwy circle cir crescent cres circuit cct close way trail "
    "trl plaza strasse str rue calle avenida via rua ulica ulitsa ul odos straat"
).split()
_ORDINALS = ("first second third fourth fifth sixth seventh eighth ninth tenth").split()
# Types are dropped: people get them wrong or leave them out far more often than they matter.
_SPELLINGS = (
    dict.fromkeys([*_STREET_TYPES, "saint"], "")
    | {"north": "n", "south": "s", "east": "e", "west": "w", "mount": "mt", "fort": "ft"}
    | {"northeast": "ne", "northwest": "nw", "southeast": "se", "southwest": "sw"}
    | {word: str(number) for number, word in enumerate(_ORDINALS, 1)}
)
_UNIT_WORDS = "apt|apartment|unit|suite|ste|flat|floor|fl|room|rm|kv"
_UNIT = rf" (?:(?:{_UNIT_WORDS}) )+([a-z]*[0-9][a-z0-9]*|[a-z])(?-u:\b)"
HEADER = "address|addr|street|adresse|strasse|direccion|indirizzo|endereco|adres"


def _recognise(column: Glimpse) -> dict[str, float]:
    if column.named("(street|house|building|st|haus) ?(number|no|num|nr|nummer)"):
        return {"house_number": 0.9}
    is_unit = column.share(rf"^(?:#|(?:{_UNIT_WORDS})\b)") > 0.6
    if is_unit or column.named("apt|apartment|suite"):
        return {"unit": 0.8}
    if column.word_count > 12 or column.share("[a-z]|[\\p{Han}\\p{Hangul}]") < 0.7:
        return {}
    typed = column.words.str.contains(any_word(_STREET_TYPES) + r"|(?:strasse|str|weg|straat) \d")
    numbered = column.words.str.contains(r"^\d+[a-z]? .*[a-z]{2}")
    named = column.named(HEADER) and not column.named("e ?mail|web|ip|city|state|zip|post|country")
    plausible = share(typed | numbered) > 0.4 or column.share(r"\d") > 0.6 or column.named("street")
    if named and plausible:
        return {"address": 0.92}
    return {"address": 0.75} if share(typed) > 0.6 or share(numbered) > 0.7 else {}


_NUMBER = r"^([0-9]+)[a-z]?(?: |$)"


def _parse(values: pl.Series) -> dict[str, pl.Series]:
    text = rewrite(fold(values), "[号號]", "([0-9]+)[号號](?:([0-9]+)室)?", " $1 $2")
    text = words(text.str.replace("#", " unit ", literal=True))
    text = rewrite(text, "^[^0-9]", "^([^0-9]+ [0-9]{1,4}) ([0-9]{1,4})$", "$1 unit $2")
    # A unit that opens the address goes to its end, where the others are.
    text = rewrite(text, "^[a-z]", rf"^((?:{_UNIT_WORDS}) [a-z0-9]+) (.*)", "$2 $1")
    unit = text.str.extract(_UNIT)
    text = text.str.replace(_UNIT + ".*", "")
    # So does a number that follows its street, as in most of Europe, go to the front.
    text = rewrite(text, "^[^0-9]", r"^([^0-9]+?) (?:d |dom )?([0-9]+) ?[a-z]?$", "$2 $1")
    street = text.str.replace(_NUMBER, "")
    street = street.str.replace_all(r"([0-9])(?:st|nd|rd|th)(?-u:\b)|strasse|str(?-u:\b)", "$1")
    bare = replace_words(street, _SPELLINGS).str.replace_all(" ", "", literal=True)
    street = bare.zip_with(bare != "", street)
    return {"number": text.str.extract(_NUMBER), "street": street, "unit": unit}


def _clean(values: pl.Series, role: str) -> dict[str, pl.Series]:
    if role == "house_number":
        return {"number": values.str.extract(r"0*([0-9]+)")}
    if role == "unit":
        return {"unit": squash(plain(values).str.replace_all(any_word([_UNIT_WORDS]), ""))}
    if len(values) == 1:
        return _parse(values)
    # Addresses that differ only in an opening number are parsed once, with a stand-in for it.
    opening = values.str.splitn(" ", 2).struct.unnest()
    numbered = opening[:, 0].str.contains("^[0-9]+$") & opening[:, 1].is_not_null()
    shapes = distinct(("0 " + opening[:, 1]).zip_with(numbered, values))
    parts = {name: part.gather(shapes.codes) for name, part in _parse(shapes.values).items()}
    return parts | {"number": opening[:, 0].zip_with(numbered, parts["number"])}


def _comparer(parts: Parts) -> Compare:
    spell_number = speller(parts["number"], words=False)
    spell_street, spell_unit = speller(parts["street"]), speller(parts["unit"], words=False)
    # 10th and 11th Street are one edit apart, but it is no typo.
    digits = parts["street"].map(lambda values: values.str.extract(r"^[nsew]*([0-9]+)")).codes

    def compare(left: Rows, right: Rows) -> list[Levels]:
        number, street = spell_number(left, right), spell_street(left, right)
        unit = spell_unit(left, right)
        one, other = fetch(digits, left), fetch(digits, right)
        like_street = (street <= SIMILAR) & ((one == other) | ((one | other) < 0))
        same_number = number == SAME
        same_door = same_number & ((unit == SAME) | (unit == ABSENT))
        return [
            ladder(
                same_door & (street == SAME),
                same_door & like_street & (street <= CONTAINED),
                same_door & like_street,
                like_street & (number == ABSENT),
                same_number & like_street,
                like_street & (number == TYPO),
                like_street,
                same_number,
                missing=(street == ABSENT) & ~same_number,
            )
        ]

    return compare


ADDRESS = Kind(
    name="address",
    pieces=("house_number", "unit"),
    parts=("number", "street", "unit"),
    recognise=_recognise,
    clean=_clean,
    comparer=_comparer,
    comparisons=(
        Comparison(
            "address",
            (
                Level("same", 0.66, 2e-5, agrees=True),
                Level("same number, street misspelt", 0.1, 5e-6, agrees=True),
                Level("same number, similar street", 0.04, 2e-5, agrees=True),
                Level("same street, a number missing", 0.03, 1e-4, agrees=True),
                Level("another unit", 0.005, 1e-3),
                Level("same street, number mistyped", 0.01, 1.5e-3),
                Level("same street", 0.02, 3e-3),
                Level("same number", 0.01, 2e-3),
                Level("different", 0.12, 0.99),
            ),
            parts=("number", "street"),
            shared=0.8,
        ),
    ),
    keys=(
        Key("house number", whole("number"), 0.8),
        Key("street", whole("street"), 0.7),
        Key("start of street", piece("street", 0, 4), 0.78),
    ),
    repeats=True,
    distinctive=True,
)
