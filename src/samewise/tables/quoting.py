"""Delimited text as RFC 4180 has it, since Polars misreads other quotes and line ends."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.tables.contents import count_lines
from samewise.tables.limits import MAX_ROW_BYTES

_QUOTED = r' *+"(?:[^"]++|"")*+" *+'
_LINE_END = r"\r\r?\n|\r"


def regular_blocks(chunks: Iterable[bytes], separator: str, first_line: int) -> Iterator[bytes]:
    """The text in blocks of whole rows, without the blank lines at its end."""
    held, line = b"", first_line
    for chunk in chunks:
        if len(held) > MAX_ROW_BYTES:
            raise SamewiseError(
                f"the row on line {line} is longer than {MAX_ROW_BYTES >> 20} MiB. "
                "Shorten it, or look there for a quote that is not closed."
            )
        held += chunk
        # The last line ends wait for the next chunk: they may be half of a CRLF.
        block, end = _whole_rows(held.rstrip(b"\r\n"), separator)
        held, line = held[end:], line + count_lines(block)
        if block:
            yield block
    last = held.rstrip(b"\r\n") + b"\n"
    block, end = _whole_rows(last, separator)
    if end < len(last):
        raise SamewiseError(
            f"a quote in the row on line {line} is not closed where its cell ends. "
            'Close it, and double any quote inside a quoted cell ("").'
        )
    yield block


def as_one_cell(text: bytes) -> pl.Series:
    """For Polars' regular expressions, which are many times as fast as Python's."""
    return pl.Series([text]).cast(pl.String)


def _whole_rows(text: bytes, separator: str) -> tuple[bytes, int]:
    """The whole rows at the start of the text, made regular, and where in the text they end."""
    mark = rf"\x{ord(separator):02x}"
    start = _regular_length(text, mark)
    inside = rf"[^{mark}\r\n]"
    # Such as `"Bob" Smith`, or `5" disk`.
    as_typed = rf'(?: *+"[^"{mark}\r\n]*+"(?={inside})(?!")|(?! *+")){inside}*+'
    quoted = rf"{_QUOTED}(?!{inside})"
    cell = f"(?>{quoted}|{as_typed})"
    rows = re.compile(rf"(?:{cell}(?:{mark}{cell})*+(?:\n|{_LINE_END}))*+".encode())
    end = next(rows.finditer(text, start)).end()
    to_mend = rf'(?<!{inside})(?:({quoted})|([^"{mark}\r\n]*+"{inside}*+))|{_LINE_END}'
    return text[:start] + re.sub(to_mend.encode(), _mended, text[start:end]), end


def _regular_length(text: bytes, mark: str) -> int:
    if b'"' not in text and not re.search(rb"\r[^\n]", text):
        return text.rfind(b"\n") + 1
    cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}\r\n]*)'
    rest = as_one_cell(text).str.replace(rf"\A(?:{cell}(?:{mark}{cell})*\r?\n)*", "")
    return len(text) - rest.str.len_bytes().item()


def _mended(found: re.Match[bytes]) -> bytes:
    quoted, as_typed = found.groups()
    if as_typed:
        return b'"%b"' % as_typed.replace(b'"', b'""')
    return quoted.strip(b" ") if quoted else b"\n"
