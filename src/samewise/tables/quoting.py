"""Splitting text into rows with the csv module, without losing a quote or a row to one."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager

from samewise.core.errors import SamewiseError


def strict_rows(text: str, separator: str, *, spaced: bool, first_line: int) -> list[list[str]]:
    reader = csv.reader(
        io.StringIO(requoted(text, separator), newline=""),
        delimiter=separator,
        skipinitialspace=spaced,
        strict=True,  # else a quote that is never closed swallows the rest of the file
    )
    rows = []
    lines_read = 0
    try:
        with long_cells():
            for row in reader:
                rows.append(row)
                lines_read = reader.line_num
    except csv.Error as error:
        raise SamewiseError(
            f"a quote in the row on line {first_line + lines_read} is not closed where its "
            'cell ends. Close it, and double any quote inside a quoted cell ("").'
        ) from error
    return rows


def requoted(text: str, separator: str) -> str:
    """Quote the cells that only begin with a quotation, such as `"Bob" Smith`, to keep them."""
    ends = re.escape(separator) + r"\r\n"
    proper = rf'(?:[^"]++|"")*+"(?![^{ends}])'
    padded = rf'(?:[^"]++|"")*+" ++(?![^{ends}])'
    stray = rf'[^"{ends}]*+"[^{ends}]++'
    return re.sub(rf'"(?<![^{ends}]")(?:{proper}|{padded}|({stray}))', _mended, text)


def _mended(cell: re.Match[str]) -> str:
    if cell[1]:
        return '"' + cell[0].replace('"', '""') + '"'
    return cell[0].rstrip(" ")


@contextmanager
def long_cells() -> Iterator[None]:
    """Lift the csv module's limit on a cell's length, which is global, for a while."""
    limit = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(limit)
