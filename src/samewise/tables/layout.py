"""How a delimited file is laid out, judged from its first lines."""

import csv
import re
from itertools import islice
from typing import NamedTuple

from samewise.tables.contents import not_text
from samewise.tables.headers import SAMPLE_ROWS, Row, find_header
from samewise.tables.limits import check_columns

_SAMPLE_BYTES = 1 << 19

# In a one-column file a comma is part of the value, so it is split on a character nobody types.
NO_SEPARATOR = "\x1f"

# Of equals, the first: column names hold commas far more often than tabs or semicolons.
_SEPARATORS = "\t;|,"
_ANY_MARK = re.compile(f"[{_SEPARATORS}]")
_AS_IN_A_ROW = re.compile(r"\t|[;|](?=\S)|,(?=\S)(?!\d{3}\b)|,(?=\d+,)")
_LINE = re.compile(r"[^\r\n]*+(?:\r{0,2}\n|\r)|.+")
_DECLARATION = re.compile(r'"?sep=([ -~\t])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)


class Layout(NamedTuple):
    separator: str
    # Where the header starts, in bytes and as a line's number.
    start: int
    line: int
    width: int


def find_layout(text: bytes) -> Layout:
    sample = text[:_SAMPLE_BYTES].decode(errors="ignore")  # it may end inside a character
    lines = _LINE.findall(sample)
    declared = _DECLARATION.match(sample)
    separator = declared[1] if declared else _sniff(lines[:SAMPLE_ROWS])
    rows, ends = _rows(["\n", *lines[1:]] if declared else lines, separator)
    at = find_header(rows)
    header, above = rows[at], lines[: ends[at - 1] if at else 0]
    check_columns(len(header))
    if any("\0" in name for name in header):
        raise not_text()
    separator = separator if len(header) > 1 else NO_SEPARATOR
    return Layout(separator, len("".join(above).encode()), len(above) + 1, len(header))


def _sniff(lines: list[str]) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    # Sniffer gives up on titles and ragged rows, so it sees the top line of the table alone.
    line = _top_line(lines)
    return sniffer.sniff(line, _SEPARATORS).delimiter if line else NO_SEPARATOR


def _top_line(lines: list[str]) -> str:
    """The first line that is punctuated as a row is, or else at all. A title's marks are spaced."""
    bare = re.sub('"[^"]*"|["\']', "x", "".join(lines)).splitlines()
    found = (line for marks in (_AS_IN_A_ROW, _ANY_MARK) for line in bare if marks.search(line))
    return next(found, "")


def _rows(lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """The first rows, and the number of each one's last line."""
    # The limit is global, so it is only ever raised: another thread may be reading.
    csv.field_size_limit(max(csv.field_size_limit(), _SAMPLE_BYTES))
    reader = csv.reader(lines, delimiter=separator)
    found = [(row, reader.line_num) for row in islice(reader, SAMPLE_ROWS)]
    return [row for row, _ in found], [end for _, end in found]
