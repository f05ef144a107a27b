"""The one error that users are meant to see."""

from collections.abc import Collection
from difflib import get_close_matches


class SamewiseError(Exception):
    """A mistake in the input or the options. The message names the cause and the cure."""


def unknown_column(name: str, columns: Collection[str], named_by: str) -> SamewiseError:
    spellings = {column.lower(): column for column in columns}
    parts = [part.strip().lower() for part in name.split(",")]
    if len(parts) > 1 and set(parts) <= set(spellings):
        cure = "Give one column at a time: repeat the option, or in Python pass a list."
    elif close := get_close_matches(name.lower(), spellings, n=1):
        cure = f"Did you mean {spellings[close[0]]!r}?"
    else:
        names = list(dict.fromkeys(columns))
        cure = f"The columns are {', '.join(names[:30])}{', ...' * (len(names) > 30)}."
    return SamewiseError(f"{named_by} names {name!r}, which is not a column. {cure}")
