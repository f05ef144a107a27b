"""A user's list of other names for things, for what no string distance finds."""

from collections.abc import Mapping

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.fields.cleaning import fold
from samewise.tables import as_text

# Each word is wrapped in these, so that an alias matches whole words only.
_OPEN, _CLOSE = "\x01", "\x02"


def _wrapped(values: pl.Series) -> pl.Series:
    text = fold(values).str.replace_all(r"['.]", "").str.replace_all(r"[\s-]+", " ")
    return text.str.strip_chars().str.replace_all(
        r"([a-z0-9]+|[\p{Han}\p{Hangul}])", f"{_OPEN}${{1}}{_CLOSE}"
    )


def alias_table(table: pl.DataFrame) -> dict[str, str]:
    """Each row lists names of one thing. All become the first name of all the rows they connect."""
    if table.width < 2:
        raise SamewiseError("The aliases need two columns or more: a name, and its other names.")
    groups: dict[str, tuple[str, ...]] = {}
    for row in zip(*(_wrapped(as_text(column).alias("")) for column in table), strict=True):
        names = [
            other for name in row if name and _OPEN in name for other in groups.get(name, [name])
        ]
        groups |= dict.fromkeys(names, tuple(dict.fromkeys(names)))
    return {name: group[0] for name, group in groups.items()}


def with_aliases(values: pl.Series, aliases: Mapping[str, str]) -> pl.Series:
    longest_first = dict(sorted(aliases.items(), key=lambda alias: -len(alias[0])))
    wrapped = _wrapped(values)
    replaced = wrapped.str.replace_many(longest_first, leftmost=True)
    touched = wrapped.str.contains_any(list(aliases))
    return replaced.str.replace_all(f"[{_OPEN}{_CLOSE}]", "").zip_with(touched, values)
