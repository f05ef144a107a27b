"""A field of any kind as one text, for the measures and keys that know nothing of kinds."""

import numpy as np

from samewise.fields.cleaned import Cleaned, joined
from samewise.fields.column import Column, coalesce


def first_filled(field: Cleaned, part: str) -> Column:
    """Each record's part, from the first variant that has it."""
    column = field.parts[part]
    variants = [Column(codes, column.values) for codes in np.split(column.codes, field.variants)]
    found = variants[0]
    for variant in variants[1:]:
        found = coalesce(found, variant)
    return found


def whole_text(field: Cleaned) -> Column:
    compared = dict.fromkeys(part for one in field.kind.comparisons for part in one.parts)
    parts = ["value"] if "value" in field.parts else list(compared)
    columns = [first_filled(field, part) for part in parts]
    if len(columns) == 1:
        return columns[0]
    return joined(columns, len(columns[0].codes)).map(lambda values: values.str.strip_chars())
