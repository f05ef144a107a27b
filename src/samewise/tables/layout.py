"""How a delimited file is laid out, judged from its first lines."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from samewise.tables.headers import SAMPLE_ROWS, Row, find_header
from samewise.tables.limits import check_columns

# In a one-column file a comma is part of the value, so it is split on a character nobody types.
NO_SEPARATOR = "\x1f"

_SEPARATORS = "\t;|,"
_DECLARATION = re.compile(r'"?sep=([ -~\t])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
_QUOTED = re.compile(r'(?<![^\t;|,\r\n ])"(?:[^"]++|"")*+"')


class Layout(NamedTuple):
    separator: str
    header: Row
    lines_to_skip: int  # the header, and all above it
    spaced_quotes: bool  # cells are written `a, "b"`, which only the csv module understands


def find_layout(sample: str) -> Layout:
    declared = _DECLARATION.match(sample)
    if declared:
        sample = "\n" + sample[declared.end() :]
    separator = declared[1] if declared else _sniff(sample)
    rows, line_ends = _first_rows(sample, separator, spaced=False)
    at = find_header(rows)
    header = rows[at]
    check_columns(len(header))
    if len(header) == 1:
        return Layout(NO_SEPARATOR, header, line_ends[at], spaced_quotes=False)
    spaced = all(name.startswith(" ") for name in header[1:]) and f'{separator} "' in sample
    if spaced:
        header = _first_rows(sample, separator, spaced=True)[0][at]
    return Layout(separator, header, line_ends[at], spaced)


@contextmanager
def long_cells() -> Iterator[None]:
    """Lift the csv module's limit on a cell's length, which is global, for a while."""
    limit = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(limit)


def _first_rows(sample: str, separator: str, *, spaced: bool) -> tuple[list[Row], list[int]]:
    reader = csv.reader(
        io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=spaced
    )
    with long_cells():
        found = [(row, reader.line_num) for row in islice(reader, SAMPLE_ROWS)]
    return [row for row, _ in found], [line for _, line in found]


def _sniff(sample: str) -> str:
    sniffer = csv.Sniffer()
    # Column names hold commas far more often than they hold tabs or semicolons.
    sniffer.preferred = list(_SEPARATORS)
    line, separators = _top_line(sample)
    # Sniffer gives up on titles and ragged rows, so it sees the top line of the table alone.
    return sniffer.sniff(line, separators).delimiter if separators else NO_SEPARATOR


def _top_line(sample: str) -> tuple[str, str]:
    """The first line that is punctuated like the lines below it, and the marks they share."""
    bare = re.split(r"[\r\n]+", _QUOTED.sub("x", sample).replace("'", "").replace('"', ""))
    lines = [line for line in bare if line.strip(" ")][:SAMPLE_ROWS] or [""]
    marks = [set(_SEPARATORS).intersection(line) for line in lines]
    common = {mark for mark in _SEPARATORS if 2 * sum(mark in m for m in marks) >= len(lines)}
    for at, line in enumerate(lines):
        if shared := common.intersection(*marks[at : at + 3]):
            return line, "".join(shared)
    return lines[0], "".join(marks[0])
