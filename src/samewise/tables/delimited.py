"""CSV and TSV, read a block of rows at a time."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from samewise.tables.contents import count_lines, utf8_chunks
from samewise.tables.headers import Row, named
from samewise.tables.layout import NO_SEPARATOR, find_layout
from samewise.tables.limits import check_columns, check_sparse
from samewise.tables.quoting import as_one_cell, regular_blocks

# What Markdown and the shells of databases draw below a header, such as `|---|:--:|`.
_RULE = re.compile(r"(?=.*---)[-:+\s]+")


def read_delimited(path: Path) -> pl.DataFrame:
    header, bodies = _header_and_rows(path)
    return named(pl.concat(bodies, how="diagonal"), header)


def delimited_pieces(path: Path) -> Iterator[pl.DataFrame]:
    """The same rows as `read_delimited` gives, without ever holding them all."""
    header, bodies = _header_and_rows(path)
    return (named(body, header) for body in bodies)


def _header_and_rows(path: Path) -> tuple[Row, Iterator[pl.DataFrame]]:
    tables = _tables(path)
    # With the row below the header, which may be in the next block.
    top = pl.concat([next(tables), next(tables, pl.DataFrame())], how="diagonal")
    header, *below = top.head(2).fill_null("").rows()
    if below and _is_rule(" ".join(below[0]), header):
        return header, map(_trimmed, chain([top.slice(2)], tables))
    return header, chain([top.slice(1)], tables)


def _is_rule(line: str, header: Row) -> bool:
    """Whether dashes stand under every name. Fewer are a record's placeholders."""
    names = sum(bool(name.strip()) for name in header)
    return bool(_RULE.fullmatch(line)) and len(re.findall("-+", line)) >= max(names, 2)


def _trimmed(table: pl.DataFrame) -> pl.DataFrame:
    return table.select(pl.all().str.strip_chars(" ").replace("", None))


def _tables(path: Path) -> Iterator[pl.DataFrame]:
    """The rows from the header on, in columns that are named by their place."""
    chunks = utf8_chunks(path)
    first = next(chunks, b"")
    separator, start, line, width = find_layout(first)
    rows = size = 0
    for block in regular_blocks(chain([first[start:]], chunks), separator, line):
        rows, size = rows + count_lines(block), size + len(block)
        # In a lone column, a blank line is how an empty cell is written.
        text = block if separator == NO_SEPARATOR else _without_blank_lines(block)
        # Polars sets memory aside for each cell of the first row, whatever it is told.
        width = _checked_width(text[: text.find(b"\n")], separator, width)
        check_sparse(rows * width, size)
        try:
            table = _parse(text, separator, width)
        except (pl.exceptions.SchemaError, pl.exceptions.ComputeError):
            width = _checked_width(text, separator, width)
            check_sparse(rows * width, size)
            table = _parse(text, separator, width)
        yield table


def _without_blank_lines(block: bytes) -> bytes:
    """Polars would read one just as it reads `,,,`."""
    if not re.search(rb"\n *+\r?\n", block) and not re.match(rb" *+\r?\n", block):
        return block
    text = as_one_cell(block).str.replace_all(r'(?m)("[^"]*")|^ *\r?\n', "$1")
    return text.cast(pl.Binary).item()


def _checked_width(block: bytes, separator: str, at_least: int) -> int:
    """The most cells in any row."""
    lines = as_one_cell(block).str.replace_all('"[^"]*"?', "").str.split("\n").explode()
    width = max(at_least, lines.str.count_matches(separator, literal=True).sort()[-1] + 1)
    check_columns(width)
    return width


def _parse(block: bytes, separator: str, width: int) -> pl.DataFrame:
    return pl.read_csv(
        b"\n" + block,  # else Polars takes a leading `x^` for the mark of a zlib stream
        skip_lines=1,
        has_header=False,
        separator=separator,
        schema={str(place): pl.String for place in range(width)},
        missing_columns="insert",
        null_values="",
    )
