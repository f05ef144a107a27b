"""Finding the header among a sheet's first rows, and giving every column a name of its own."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import polars as pl

from samewise.core.errors import SamewiseError

Row: TypeAlias = Sequence[str]

SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 20

# A number or a date. Years are left out, since they head columns too.
_VALUE = re.compile(r"(?!(19|20)\d\d$)[-+]?\d[\d\s.,:/-]*")


def find_header(rows: Sequence[Row]) -> int:
    """The index of the header: the first row with something in it that is not a title."""
    filled = {at: places for at, row in enumerate(rows) if (places := _filled(row))}
    if not filled:
        raise SamewiseError("it is empty. A table needs at least a row of column names.")
    # The table's columns hold a name and a value; a stray note on the side is alone in its own.
    uses = Counter(place for places in filled.values() for place in places)
    columns = [place for place, count in uses.items() if count > 1]
    if len(filled) == 2 or not columns:
        columns = list(uses)

    first = min(filled)
    header = next((at for at in filled if not _is_title(rows, at, columns)), first)
    if header == first:
        return header
    # Skipping a real header or record loses data, so the row below must prove itself.
    above = [at for at in filled if at < header]
    below = [rows[at] for at in filled if at >= header]
    if 2 * sum(len(row) > max(columns) for row in below) <= len(below):
        return first  # a few overlong rows are not the table
    if len(above) < header - first and all(len(filled[at]) == 1 for at in above):
        return header  # a gap sets a plain title apart
    cells = rows[header]
    is_record = _is_prose(cells) or any(_VALUE.fullmatch(cell.strip()) for cell in cells)
    return first if is_record or len(above) > _MAX_TITLE_ROWS else header


def warn_of_missing_header(names: Row, file: str) -> None:
    if values := [name for name in names if _VALUE.fullmatch(name)]:
        warnings.warn(
            f"The header of {file} holds {values[0][:40]!r}, which looks like a value. "
            "If that row is a record, put a row of column names above it.",
            stacklevel=2,
        )


def named(table: pl.DataFrame, header: Row) -> pl.DataFrame:
    """The table under its header, less the columns that have neither a name nor a value."""
    names = [name.strip() for name in header] + [""] * (table.width - len(header))
    return pl.DataFrame(
        [
            column.alias(unique)
            for column, name, unique in zip(table, names, unique_names(names), strict=True)
            if name or column.null_count() < table.height
        ]
    )


def unique_names(names: Sequence[str]) -> list[str]:
    """An empty name becomes `column_3` by its place, and a repeated one `name_2`."""
    taken = set(names)
    seen: Counter[str] = Counter()
    result = []
    for place, name in enumerate(names, start=1):
        stem = unique = name or f"column_{place}"
        if not name or seen[name]:
            while unique in taken:
                seen[stem] = max(seen[stem], 1) + 1
                unique = f"{stem}_{seen[stem]}"
        taken.add(unique)
        seen[name] = max(seen[name], 1)
        result.append(unique)
    return result


def _is_title(rows: Sequence[Row], at: int, columns: Sequence[int]) -> bool:
    """Whether a row is a title, a note, or the names of groups of the table's columns."""
    places = _filled(rows[at])
    if places[-1] >= max(columns):
        return 1 < len(places) < len(columns) / 2
    gap_below = at + 1 == len(rows) or not _filled(rows[at + 1])
    is_note = rows[at][0].startswith("#") or _is_prose(rows[at])
    return len(places) * 2 <= len(columns) or gap_below or is_note


def _filled(row: Row) -> list[int]:
    return [place for place, cell in enumerate(row) if cell.strip()]


def _is_prose(row: Row) -> bool:
    """Whether the row is one phrase that was cut at its commas, such as `Members, May 2024`."""
    rest = [cell for cell in row[1:] if cell]
    return bool(rest) and all(cell.startswith(" ") for cell in rest)
