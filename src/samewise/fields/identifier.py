"""Identifiers from the real world: a social security, tax, licence or serial number."""

import polars as pl

from samewise.fields import codes
from samewise.fields.cleaning import fold, squash, without_filler
from samewise.fields.glimpse import Glimpse, share
from samewise.fields.kind import Comparison, Key, Kind, Level, whole

# Identifiers that someone else issued, and that a file does not make up for its own rows.
ISSUED = (
    "ssn|sin|nino|ein|tin|npi|nhs|vat|isbn|issn|doi|upc|ean|gtin|vin|iban|duns|lei|orcid|"
    "passport|licen[cs]e|soc(ial)? sec(urity)?|(national|tax) id"
)


def _recognise(column: Glimpse) -> dict[str, float]:
    coded = column.share(r"^[a-z0-9./ -]{0,40}\d[a-z0-9./ -]{0,40}$")
    if coded < 0.8 or column.share(r"^-?\d+\.\d+$") > 0.2:
        return {}
    if column.named(ISSUED) or column.share(r"^\d{3}-\d\d-\d{4}$") > 0.6:
        return {"identifier": 0.95}
    if column.named("id|identifier|no|nr|num|number|code|key|sku|ref|account|mrn") and (
        column.variety > 0.2
    ):
        return {"identifier": 0.62}
    lengths = squash(column.values).str.len_chars()
    uniform = share(lengths == lengths.median()) > 0.8 and share(lengths >= 4) > 0.8
    one_word = column.share(" ") < 0.2 and column.share("[a-z]") > 0.5 and column.variety > 0.2
    return {"identifier": 0.55} if (uniform and column.distinct > 100) or one_word else {}


def _clean(values: pl.Series, _role: str) -> dict[str, pl.Series]:
    # Spreadsheets drop leading zeros, so they cannot count.
    return {"value": without_filler(squash(fold(values))).str.strip_chars_start("0")}


IDENTIFIER = Kind(
    name="identifier",
    recognise=_recognise,
    clean=_clean,
    comparer=codes.comparer,
    comparisons=(
        Comparison(
            "identifier",
            (
                Level("same", 0.85, 1e-7, agrees=True),
                Level("one typo", 0.05, 1e-4),
                Level("two typos, or cut short", 0.02, 1e-3),
                Level("different", 0.08, 0.999),
            ),
            # It may be a household's or an account's, or a postcode under an unknown header.
            shared=0.3,
            serial=True,
        ),
    ),
    keys=(Key("whole", whole("value"), 0.85),),
    distinctive=True,
    most_holders=4,
)
