"""The one error that users are meant to see."""

from collections.abc import Collection
from difflib import get_close_matches


class SamewiseError(Exception):
    """A mistake in the input or the options. The message names the cause and the cure."""


def unknown_column(name: str, columns: Collection[str], named_by: str) -> SamewiseError:
    spellings = {column.lower(): column for column in columns}
    if close := get_close_matches(name.lower(), spellings, n=1):
        cure = f"Did you mean {spellings[close[0]]!r}?"
    else:
        cure = f"The columns are {', '.join(list(columns)[:30])}{', ...' * (len(columns) > 30)}."
    return SamewiseError(f"{named_by} names {name!r}, which is not a column. {cure}")
