"""Cleaning that every kind of text needs."""

from collections.abc import Iterable, Mapping

import polars as pl
from anyascii import anyascii

# What people type when they have nothing to say, as `plain` leaves it.
PLACEHOLDERS = (
    "n a|na|nan|nil|none|null|nat|unknown|unk|missing|blank|empty|undefined|unspecified|tbd|tba|"
    "not known|not available|not applicable|not given|not provided|not stated|not specified|"
    "not listed|not recorded|no data|no name|no phone|no email|no address|unavailable|refused|"
    "redacted|withheld|xx|xxx|xxxx|xxxxx|unbekannt|inconnu|desconocido|onbekend|sconosciuto"
).split("|")

# Where `anyascii` drops a letter, splits a word, or parts letters that are typed for each other.
_IN_LATIN = {
    **dict.fromkeys("اأإآ", "a"),
    **dict.fromkeys("ىئ", "y"),
    **dict.fromkeys("عע", "e"),
    **dict.fromkeys("υύΥΎ", "u"),
    **dict.fromkeys(map(chr, range(0x64B, 0x653)), ""),  # Arabic vowel signs
    "ؤ": "w",
}

# How many of a column's distinct values decide how all of them are read.
WITNESSES = 50_000


def witnesses(values: pl.Series) -> pl.Series:
    """The values that speak for their column. See `Source.led_by`."""
    return values.head(WITNESSES)


def fold(values: pl.Series) -> pl.Series:
    """Lower case, in Latin letters. Chinese and Korean stay: too many syllables sound alike."""
    is_foreign = values.str.len_bytes() > values.str.len_chars()
    if is_foreign.any():
        foreign = values.filter(is_foreign)
        letters = set(
            foreign.str.replace_all(r"[\x00-\x7f\p{Han}\p{Hangul}]+", "").str.join("").item()
        )
        latin = {letter: _IN_LATIN.get(letter, anyascii(letter)) for letter in letters}
        values = values.str.replace_many(latin)
    return values.str.to_lowercase()


def words(values: pl.Series) -> pl.Series:
    """Folded text as words between single spaces. An apostrophe does not split a word."""
    values = values.str.replace_all("'", "", literal=True)
    return values.str.replace_all(
        r" ?[^a-z0-9\p{Han}\p{Hangul} ][^a-z0-9\p{Han}\p{Hangul}]*|  [^a-z0-9\p{Han}\p{Hangul}]*",
        " ",
    ).str.strip_chars()


def plain(values: pl.Series) -> pl.Series:
    return words(fold(values))


def squash(values: pl.Series) -> pl.Series:
    """Only the letters and digits of folded text."""
    if values.null_count() == len(values):
        return values
    return values.str.replace_all(r"[^a-z0-9\p{Han}\p{Hangul}]+", "")


def blank(values: pl.Series, where: pl.Series) -> pl.Series:
    return values.set(where.fill_null(False), None)


def is_placeholder(values: pl.Series) -> pl.Series:
    gap = r"[\s[:punct:]\u2013\u2014]*"
    choices = "|".join(placeholder.replace(" ", gap) for placeholder in PLACEHOLDERS)
    # Na and Nan are also first names.
    return values.str.contains(rf"(?i)^{gap}(?:{choices})?{gap}$") & ~values.is_in(["Na", "Nan"])


def without_filler(codes: pl.Series) -> pl.Series:
    """Blank the codes that get typed to satisfy a form."""
    return blank(codes, codes.str.contains("^(?:0+|9{6,})$"))


def rewrite(text: pl.Series, where: str, pattern: str, to: str) -> pl.Series:
    """Replace only in the values in which `where` is found: that is far quicker to ask."""
    found = text.str.contains(where)
    if not found.any():
        return text
    some = found.arg_true()
    return text.clone().scatter(some, text.gather(some).str.replace(pattern, to))


def replace_words(values: pl.Series, replacements: Mapping[str, str]) -> pl.Series:
    """Replace whole words in text that `words` made; a word replaced by nothing is dropped."""
    # Doubled spaces give each word its own borders, so that neighbours can both be replaced.
    spaced = " " + values.str.replace_all(" ", "  ", literal=True) + " "
    table = {f" {old} ": f" {new} " if new else "" for old, new in replacements.items()}
    return spaced.str.replace_many(table).str.replace_all("  ", " ", literal=True).str.strip_chars()


def ascii_classes(pattern: str) -> str:
    """Folded text needs no Unicode digits and letters, whose patterns are slow to compile."""
    for unicode, posix in (("d", "digit"), ("w", "word"), ("D", "^digit"), ("W", "^word")):
        pattern = pattern.replace(f"\\{unicode}", f"[[:{posix}:]]")
    return pattern.replace(r"\b", r"(?-u:\b)")


def any_word(choices: Iterable[str]) -> str:
    """A pattern for any of these as a whole word."""
    return rf"(?-u:\b)(?:{'|'.join(choices)})(?-u:\b)"


def groups(values: pl.Series, pattern: str) -> dict[str, pl.Series]:
    """What each named group of `pattern` captures."""
    return values.str.extract_groups(pattern).struct.unnest().to_dict()
