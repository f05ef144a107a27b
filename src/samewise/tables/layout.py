"""How a delimited file is laid out, judged from its first lines."""

import csv
import io
import re
from itertools import islice
from typing import NamedTuple

from samewise.core.errors import SamewiseError
from samewise.tables.headers import SAMPLE_ROWS, Row, find_header
from samewise.tables.limits import check_columns
from samewise.tables.quoting import long_cells, strict_rows

SAMPLE_BYTES = 1 << 19
# Well inside the sample, so that a header is never cut short by it.
_MAX_HEADER_BYTES = SAMPLE_BYTES // 2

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
    lines = io.StringIO(sample, newline="").readlines()
    reader = csv.reader(lines, delimiter=separator)
    with long_cells():
        found = [(row, reader.line_num) for row in islice(reader, SAMPLE_ROWS)]
    at = find_header([row for row, _ in found])
    names, end = found[at]
    check_columns(len(names))
    if len(names) == 1:
        separator = NO_SEPARATOR
    spaced = all(name.startswith(" ") for name in names[1:]) and f'{separator} "' in sample
    start = found[at - 1][1] if at else 0
    top = "".join(lines[start:end])
    if len(top.encode()) > _MAX_HEADER_BYTES:
        raise SamewiseError(
            f"its header is longer than {_MAX_HEADER_BYTES >> 10} KiB. "
            f"Check line {start + 1} for a quote that is not closed."
        )
    header = strict_rows(top, separator, spaced=spaced, first_line=start + 1)[0]
    return Layout(separator, header, end, spaced)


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
