"""Taking a person's name apart, as clerks and filers write it."""

import polars as pl

from samewise.fields.cleaning import fold, groups, rewrite, squash
from samewise.fields.name_customs import comma_after_surname, one_word_each

SUFFIXES = "jr|jnr|junior|sr|snr|senior|ii|iii|iv|2nd|3rd|4th"
_SUFFIX_SPELLINGS = {
    **{"jnr": "jr", "junior": "jr", "ii": "jr", "2nd": "jr", "snr": "sr", "senior": "sr"},
    **{"3rd": "iii", "4th": "iv"},
}
_PARTICLES = "van|von|de|del|della|der|den|di|da|dos|du|la|le|el|al|bin|ibn|ter|ten|st|mc|mac"

_TITLES = (
    "mr|mrs|ms|miss|mx|dr|prof|rev|fr|hon|sir|dame|capt|col|lt|sgt|herr|frau|mme|mlle|sra|"
    "reverend|honorable|honourable|professor|msgr|monsignor|ltc|cdr|atty"
)
# These are names too, so they are titles only ahead of two more words.
_RANKS = (
    "brig|most|very|rt|sr|sister|brother|br|father|mother|pastor|rabbi|imam|deacon|elder|bishop|"
    "judge|justice|mayor|senator|sen|rep|gen|general|maj|major|colonel|captain|chief|doctor|"
    "commissioner|council ?(?:member|man|woman)"
)
_CREDENTIALS = "md|phd|esq|cpa|dds|dmd|dvm|jd|mba|rn|mph|msw|edd|cfa"
# Likewise, these are credentials only behind two words.
_MORE_CREDENTIALS = (
    "esquire|od|pa|pe|ea|ms|med|bs|dc|rd|np|sj|op|mpa|mha|mfa|cpcu|clu|cic|aia|aprn|facs|"
    "facp|faap|faan|fache|pharmd|psyd|dmin|mdiv|osb|osf|ret|usa|usaf|usn|usmc"
)
_REMARKS = (
    "thru|through|until|since|effective|resigned|retired|deceased|termed|terminated|ended|exited|"
    "started|starting|beginning|began|joined|elected|appointed|former|outgoing|incoming|interim|"
    "emerit(?:us|a)|ex[ -]?officio|non[ -]?voting|(?:part|partial)(?: of)? year|"
    "(?:(?:1st|2nd|3rd|vice|past|board|executive|exec|co)[ -])*"
    "(?:president|pres|director|trustee|secretary|treasurer|chair(?:man|woman|person)?|member|"
    "ceo|cfo|coo|vp)"
)
# These open a remark only if more follows.
_OPENERS = "from|fr|to|till?|left|end|start|term|eff?|ret|as of|see|stepped|univ"
# The part that such a column holds, and the one that may follow it there.
_LONE_PARTS = {"first_name": ("given", "middle"), "last_name": ("family", "suffix")}

# A given name and another word: what stands before a remark or a credential.
_NAME = r"^([^ ]+ .*?[^ ,-]{2})"
_REMARK = rf"(?: -+ |[ ,-]+(?:(?:{_REMARKS})(?:[ ,-]|$)|(?:{_OPENERS})[ -][^ ]|[0-9]+(?:[ ,-]|$)))"
_LETTERS = rf"[ ,]+(?:{_CREDENTIALS}|{_MORE_CREDENTIALS})(?:[ ,-]|$)"
# Closing letters without a vowel may be an unknown credential, or a slip in the surname.
_ODD_LETTERS = " [b-df-hj-np-tv-xz]{3,5}"
_SALUTATION = rf"(?:(?:{_TITLES}) )+"
_RANK = rf"^(?:the )?(?:(?:{_RANKS}|{_TITLES})[ -])+"


def _words(values: pl.Series) -> pl.Series:
    """Words, hyphens and commas, without remarks such as `(acting)` and `thru 6/30`."""
    text = fold(values).str.replace_all(r"\(.*?\)|\".*?\"|'", "")
    dotted = r"(?-u:\b)(?:(ph)[. ]+|([mj])\.)d(?-u:\b)"
    text = rewrite(text, dotted, dotted, "${1}${2}d")
    text = text.str.replace_all(
        r" ?[^a-z0-9\p{Han}\p{Hangul}, -][^a-z0-9\p{Han}\p{Hangul},-]*|  +", " "
    )
    text = rewrite(text.str.strip_chars(" ,-"), _REMARK, f"{_NAME}{_REMARK}.*", "$1")
    return text.str.replace_all(r"[ -]+-[ -]*|-[ -]+| -", "-")


def _take_titles(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    bare = rewrite(text, _RANK, rf"{_RANK}([^ ,]+ [^ ,]+)", "$1")
    bare = bare.str.replace(f"^(?:the )?{_SALUTATION}", "")
    salutation = text.str.strip_suffix(bare).str.strip_prefix("the ")
    return rewrite(bare, ",", f", ?{_SALUTATION}", ","), salutation


def _take_suffix(text: pl.Series, *, whole: bool = False) -> tuple[pl.Series, pl.Series]:
    """The text without its suffix and its credentials, and the suffix."""
    closing = rf"(?:[ ,]+(?:{_CREDENTIALS}))+ ?(,|$)"
    # A whole name keeps two words.
    kept = "^([^ ,]+[ ,]+[^ ,].*?)" if whole else "()"
    text = rewrite(text, closing, kept + closing, "$1$2")
    text = rewrite(text, ",", f" (?:{_CREDENTIALS}),", ",")
    pattern = rf"[ ,]+(?:({SUFFIXES})( ?,|$)|(jr|sr|ii|iii)( ))"
    some = text.str.contains(pattern).arg_true()
    suffix = text.clear(len(text))
    if len(some):
        found = text.gather(some).str.extract(pattern, 0).str.strip_chars(" ,")
        suffix = suffix.scatter(some, found.replace(_SUFFIX_SPELLINGS))
        text = rewrite(text, pattern, r"^([^ ,]+ [^,]+ (?:jr|sr|ii|iii)) [^,]+$", "$1")
        text = rewrite(text, pattern, pattern, "$2$4")
    letters = rf"^([^ ]+ [^,]*?[^ ,-]{{2}}){_LETTERS}.*"
    return rewrite(text, f" .*{_LETTERS}", letters, "$1").str.strip_chars(" ,"), suffix


def _split(text: pl.Series) -> dict[str, pl.Series]:
    # Put the surname last: it leads before a comma, before closing initials, and in Chinese.
    for where, surname_first in (
        (",", r"^([^,]*?) ?, ?(.*)$"),
        (" [^ ]$", r"^([^ |]{2,}) ((?:[^ |]{2,} )?[^ |](?: [^ |])?)$"),
        (r"^[\p{Han}\p{Hangul}]", r"^([\p{Han}\p{Hangul}])([\p{Han}\p{Hangul}]+)$"),
    ):
        text = rewrite(text, where, surname_first, "$2|$1")
    ordered = text.str.contains("|", literal=True)
    # Where it is unsure which of the last words is the surname, they all are.
    odd = f"(?:{_ODD_LETTERS})+$"
    text = rewrite(text, odd, rf"^([^|]+?) ([^ |]{{2,}}{odd})", "$1|$2")
    text = rewrite(text, " [^ ] .* ", r"^([^ |]{2,} [^ |]) ([^ |]{2,} [^ |]{2,})$", "$1|$2")
    head = text.str.replace(rf"(?:\|.*| (?:(?:{_PARTICLES}) )*[^ |]+|^[^ |]+)$", "")
    given = head.str.replace("[ ,].*", "")
    return {
        "given": given,
        "middle": head.str.strip_prefix(given).str.strip_chars(" ,"),
        "family": text.str.strip_prefix(head).str.strip_chars(" |"),
        "ordered": ordered,
    }


def surname_first(words: pl.Series) -> dict[str, pl.Series]:
    """The parts of tidy names that are known to start with the surname: `van dyke john a`."""
    between = f"(?:(?:{_CREDENTIALS}|{_TITLES}|{_RANKS}) )*"
    return _split(words.str.replace(rf"^((?:(?:{_PARTICLES}) )*[^ ]+) {between}", "$1,"))


def read_name(values: pl.Series, role: str) -> dict[str, pl.Series]:
    """The parts that a whole name, or a piece of one, holds: as words, with their hyphens.

    A whole name also tells whether it is `ordered`: whether its form shows which is the surname.
    """
    if role == "suffix":
        return {"suffix": _take_suffix(" " + squash(fold(values)))[1]}
    if role in _LONE_PARTS and values.str.contains("^[A-Za-z]+$").all():
        # Bare words have nothing to take off, unless one is a title.
        word = values.str.to_lowercase()
        if role == "last_name" or not set(_TITLES.split("|")) & set(word.to_list()):
            own, other = _LONE_PARTS[role]
            return {own: word, other: word.clear(len(word))}
    text, salutation = _take_titles(_words(one_word_each(values)))
    if role != "last_name":
        text = text.str.replace(f"^(?:{_TITLES})$", "")
    if role == "middle_name":
        return {"middle": text}
    text, suffix = _take_suffix(text, whole=role not in ("first_name", "last_name"))
    if role == "first_name":
        return groups(text, r"^(?<given>.*?)(?: (?<middle>\w))?$")
    if role == "last_name":
        return {"family": text, "suffix": suffix}
    return _split(comma_after_surname(text, values)) | {"suffix": suffix, "salutation": salutation}
