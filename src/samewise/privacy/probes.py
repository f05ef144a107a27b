"""Noticing that two parties clean differently, before their encodings fail to meet.

A new version of samewise, Polars or the transliteration table may clean some value otherwise.
So a schema holds a digest of what became of these made-up values, which reach each cleaning rule.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from itertools import chain

import polars as pl

from samewise.core.model import Field
from samewise.core.threads import in_parallel
from samewise.fields.cleaning import PLACEHOLDERS
from samewise.fields.registry import kind_of
from samewise.fields.source import Source, encode_table
from samewise.privacy.ingredients import for_keys, gather
from samewise.privacy.schema import SchemaField

_PROBES = (
    "Dr. Robert J. Smith Jr., PhD|SMITH-JONES, Mary Ann|Jan van der Berg|Ana de la Cruz y Vega|"
    'O\'Neil|Mc Donald|William "Bill" Roe III|Mrs J Roe (nee Doe)|Zoë Müller-Straße|Иван Петров|'
    "Γιώργος|محمد علي|שרה|Nguyễn Văn Đức|Łukasz Søren Ærø|王伟|김민준|さくら|प्रिया|Na|  a  b |"
    "The Acme Co., L.L.C.|St. Mary's Centre & Brothers GmbH|National Services Association Inc|"
    "12 North Oak Street, Apt. 4B|Flat 3, 7a Mount Rd|5 W Fifth Ave #2|110th St|Hauptstraße 17a|"
    "Calle Mayor 5|PO Box 12|1980-01-31|31/01/1980|3/4/1980|3.4.1980|19800131|29251|4 Mär 1980|"
    "Jan 31, 1980|1980-01-31T10:00:00|1980-01|1980|1900-01-01|0000-00-00|7|07|February|"
    "02134-1001|2134|2134.0|sw1a 1aa|00000|99999|+1 (212) 555-0101 ext. 7|0044 20 7946 0000|"
    "555-0101|Ann <Ann.Lee+news@Example.ORG>|mailto:a@b.co|noemail@example.org|078-05-1120|"
    "000AB-12|999999999|F|female|W|Männlich|U|1,234.50|$12|40.7128, -74.0060|a; b; c|"
    "https://www.example.org/a/?b=1|Phone X 128 GB"
).split("|")


def _cleaned(field: SchemaField, source: Source) -> Iterator[tuple[str, list[str | None]]]:
    for role in kind_of(field.kind).roles:
        probe = Field("probe", field.kind, ({role: "probe"},))
        for name, column in for_keys(gather(probe, list(field.weights), source)).items():
            yield f"{name} from {role}", column.cells().to_list()


def cleaning_digest(fields: Iterable[SchemaField]) -> str:
    source = encode_table(pl.DataFrame({"probe": [*_PROBES, *PLACEHOLDERS]}), ["probe"])
    cleaned = dict(chain(*in_parallel(lambda field: list(_cleaned(field, source)), fields)))
    return hashlib.sha256(json.dumps(cleaned, sort_keys=True).encode()).hexdigest()[:16]
