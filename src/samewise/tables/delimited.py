"""CSV and TSV. Polars reads regular files at full speed, and the csv module reads the rest."""

import codecs
import csv
import io
import re
from itertools import zip_longest
from pathlib import Path

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.tables.contents import decoded, head, unpacked
from samewise.tables.headers import named
from samewise.tables.layout import NO_SEPARATOR, Layout, find_layout, long_cells
from samewise.tables.limits import check_columns

_SAMPLE_BYTES = 1 << 19


def read_delimited(path: Path) -> pl.DataFrame:
    source = unpacked(path)
    table = _read_regular(source)
    if table is None:
        text = decoded(source)
        table = _read_regular(text.encode())
        if table is None:
            table = _read_irregular(text)
    return table


def _read_regular(source: Path | bytes) -> pl.DataFrame | None:
    """The table, if the source is UTF-8 that keeps to RFC 4180 below its header."""
    try:
        # An incremental decoder does not mind that the sample ends inside a character.
        sample = codecs.getincrementaldecoder("utf-8-sig")().decode(head(source, _SAMPLE_BYTES))
    except UnicodeDecodeError:
        return None
    if "\0" in sample or re.search(r"\r[^\n]", sample) or sample.endswith("\r"):
        return None
    layout = find_layout(sample)
    if layout.spaced_quotes or _requoted(sample, layout.separator) != sample:
        return None
    try:
        table = pl.read_csv(
            source,
            has_header=False,
            skip_lines=layout.lines_to_skip,
            separator=layout.separator,
            schema={str(place): pl.String for place in range(len(layout.header))},
            null_values="",
            glob=False,
        )
    except (pl.exceptions.PolarsError, OSError):
        return None
    return named(_without_blank_lines(table, source, layout), layout.header)


def _without_blank_lines(table: pl.DataFrame, source: Path | bytes, layout: Layout) -> pl.DataFrame:
    """Polars reads a blank line just as it reads `,,,`, so look such rows up in the file."""
    if not all(column.has_nulls() for column in table.get_columns()[1:]):
        return table
    looks_blank = pl.all_horizontal(
        pl.nth(0).str.strip_chars(" ").fill_null("") == "", pl.exclude("0").is_null()
    )
    suspects = table.select(looks_blank).to_series()
    if not suspects.any():
        return table
    lines = pl.scan_lines(source, glob=False).slice(layout.lines_to_skip)
    blank = lines.select(pl.nth(0).str.strip_chars(" \r") == "").collect().to_series()
    if len(blank) != table.height:
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        first_lines = pl.int_range(pl.len()) + breaks.cum_sum() - breaks
        blank = blank.gather(table.select(first_lines).to_series())
    return _drop(table, blank & suspects, layout)


def _drop(table: pl.DataFrame, blank: pl.Series, layout: Layout) -> pl.DataFrame:
    if layout.separator == NO_SEPARATOR:
        # An empty cell has no other spelling here, so only the blank lines at the end go.
        kept = (~blank).arg_true()
        return table.head(kept[-1] + 1 if len(kept) else 0)
    return table.filter(~blank)


def _read_irregular(text: str) -> pl.DataFrame:
    layout = find_layout(text[:_SAMPLE_BYTES])
    lines = io.StringIO(text, newline="")
    for _ in range(layout.lines_to_skip):
        lines.readline()
    rows = _rows(lines.read(), layout)
    width = max(len(layout.header), max(map(len, rows), default=0))
    check_columns(width)
    # The row of blanks on top gives every column its place, however short the rows are.
    cells = zip_longest([""] * width, *rows)
    table = pl.DataFrame(
        [
            pl.Series(str(place), column, pl.String).slice(1).replace("", None)
            for place, column in enumerate(cells)
        ]
    )
    blank = pl.Series([len(row) < 2 and not "".join(row).strip(" ") for row in rows], dtype=bool)
    return named(_drop(table, blank, layout), layout.header)


def _rows(body: str, layout: Layout) -> list[list[str]]:
    reader = csv.reader(
        io.StringIO(_requoted(body, layout.separator), newline=""),
        delimiter=layout.separator,
        skipinitialspace=layout.spaced_quotes,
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
            f"a quote in the row on line {layout.lines_to_skip + lines_read + 1} is not closed "
            'where its cell ends. Close it, and double any quote inside a quoted cell ("").'
        ) from error
    return rows


def _requoted(text: str, separator: str) -> str:
    """Quote the cells that only begin with a quotation, such as `"Bob" Smith`, to keep them."""
    ends = re.escape(separator) + r"\r\n"
    proper = rf'(?:[^"]++|"")*+"(?![^{ends}])'
    stray = rf'[^"{ends}]*+"[^{ends}]++'
    return re.sub(
        rf'"(?<![^{ends}]")(?:{proper}|({stray}))',
        lambda cell: '"' + cell[0].replace('"', '""') + '"' if cell[1] else cell[0],
        text,
    )
