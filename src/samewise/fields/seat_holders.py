"""What stands in a list of directors besides people: empty seats, notes and institutions."""

import numpy as np
import polars as pl

from samewise.core.arrays import Levels
from samewise.fields import organization
from samewise.fields.cleaning import any_word, is_placeholder, plain
from samewise.fields.given_names import is_given_name
from samewise.fields.name_parser import read_name

PERSON, INSTITUTION, PLACEHOLDER = range(3)

_OFFICE = (
    "(?:vice|past|board|of|the|and|executive|assistant|at|large|[0-9]+(?:st|nd|rd|th)?|vp|ceo|cfo|"
    "president|secretary|treasurer|chair|chairman|directors?|trustees?|members?|officers?|"
    "open|position|seat|unfilled|empty|various|others?|same|no|one|name|"
    "to be (?:determined|announced|named|filled|appointed|elected))"
)
_NOBODY = (
    rf"^(?:{_OFFICE} ?)+$|^(?:please )?see (?:sch|att|list|note|state|stmt|supp|part|page|above|"
    r"below)|^(?:all )?other |^tb[ad] "
)
# These may also be a remark behind a name.
_ELSEWHERE = any_word(["vacant", "vacancy", "attached", "attachment"])
# Words that are surnames too count only where no given name leads: KAREN CHURCH is a person.
_CORPORATE = any_word(
    "inc incorporated corp corporation company llc llp pllc ltd associates foundation association "
    "university insurance committee services holdings partners bancorp".split()
)
_INSTITUTIONAL = any_word("bank trust co group fund hospital college society na".split())


def read_holders(values: pl.Series) -> tuple[Levels, dict[str, pl.Series]]:
    """What sort of holder each value names, and the parts of its name."""
    text, parts = plain(values), read_name(values, "person_name")
    personal = is_given_name(parts["given"]).fill_null(False)
    short = ~text.str.contains(" .* ")
    corporate = text.str.contains(_CORPORATE) & ~(
        personal & ~parts["family"].str.contains(_CORPORATE)
    )
    likely = text.str.contains(_INSTITUTIONAL) & ~personal
    likely &= ~short | text.str.contains("... (?:bank|trust|group|fund|hospital|college)$")
    nobody = is_placeholder(values) | text.str.contains(_NOBODY)
    nobody |= text.str.contains(_ELSEWHERE) & ~(personal & ~short)
    sorts = np.select(
        [nobody.to_numpy(), (corporate | likely).to_numpy()], [PLACEHOLDER, INSTITUTION]
    ).astype(np.uint8)

    # An institution's first word does the work of a first name, and the rest that of a surname.
    some = np.flatnonzero(sorts == INSTITUTION)
    core = organization.clean(values.gather(some), "organization")["value"].str.strip_suffix(" na")
    read = {"given": core.str.replace(" .*", ""), "family": core.str.replace("^[^ ]+ ", "")}
    for name in ("given", "middle", "family", "suffix", "salutation"):
        parts[name] = parts[name].scatter(some, read.get(name, core.clear(len(some))))
    parts["ordered"] |= pl.Series(sorts != PERSON)
    return sorts, parts
