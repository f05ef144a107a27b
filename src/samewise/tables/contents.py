"""From a file to its text: unpacking and decoding, a chunk at a time."""

import codecs
import gzip
import io
import re
import warnings
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from samewise.core.errors import SamewiseError
from samewise.tables.limits import check_unpacked, most_unpacked

CHUNK_BYTES = 1 << 23
_GZIP_MARK = b"\x1f\x8b"
_LATIN = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
# Cyrillic, Greek, Arabic, Chinese, Japanese and Korean. They are offered only for a text with a
# whole word outside ASCII, since a lone José or £5 passes for any of them.
_OTHER_SCRIPTS = ["cp1251", "cp1253", "cp1256", "gb18030", "cp932", "cp949"]
_WHOLE_WORD = re.compile(rb"(?<![a-z\x80-\xff])([\x80-\xff])(?!\1{3})[\x80-\xff]{3}", re.IGNORECASE)
_SAMPLE_LINES, _SAMPLE_BYTES = 200, 1 << 20
# The lines that come along when a table is copied from a chat or a README.
_FENCED = re.compile(rb"```\w*(\r?\n.*\n)```\s*", re.DOTALL)


def head(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def utf8_chunks(path: Path) -> Iterator[bytes]:
    """A file's text in UTF-8. No chunk ends inside a character."""
    decoder, lines = None, 0
    try:
        for chunk in _unpacked(path):
            # ASCII is the same in every encoding, so the choice waits for another character.
            if decoder is None and not chunk.isascii():
                decoder = codecs.getincrementaldecoder(_encoding(chunk, path))()
            text = decoder.decode(chunk).encode() if decoder else chunk
            fenced = _FENCED.fullmatch(text)
            yield fenced[1] if fenced else text
            lines += count_lines(text)
        if decoder:
            decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        line = lines + error.object.count(b"\n", 0, error.start) + 1
        raise SamewiseError(
            f"line {line} is damaged, or not in the encoding of the lines above it. "
            "Save the whole file as UTF-8."
        ) from error


def count_lines(text: bytes) -> int:
    # Several times as fast as `bytes.count`.
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def not_text() -> SamewiseError:
    return SamewiseError(
        "it is not text, or it is UTF-16 without a byte-order mark. "
        "Save it as UTF-8, or give it the suffix of its real format."
    )


def _unpacked(path: Path) -> Iterator[bytes]:
    # Not by suffix: browsers unpack downloads without renaming them.
    packed, size = head(path, len(_GZIP_MARK)) == _GZIP_MARK, path.stat().st_size
    try:
        with gzip.open(path) if packed else path.open("rb") as file:
            if packed:
                # Seeking keeps nothing, so the size is known before any memory is spent.
                end = file.seek(most_unpacked(size) + 1)
                check_unpacked(end, size, "Unpack it first, with gunzip.")
                file.seek(0)
            while chunk := file.read(CHUNK_BYTES):
                # The first character outside ASCII decides the encoding, so it must be whole.
                yield chunk if chunk[-1:].isascii() else chunk + file.read(3)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SamewiseError(
            f"the gzip file is damaged or cut short ({error}). Copy or pack it again."
        ) from error


def _encoding(chunk: bytes, path: Path) -> str:
    import chardet

    sample = _telling_part(chunk)
    likely = _LATIN + _OTHER_SCRIPTS if _WHOLE_WORD.search(sample) else _LATIN
    name = chardet.detect(sample, include_encodings=likely, prefer_superset=False)["encoding"]
    if name is None:
        raise not_text()
    if not name.lower().startswith("utf"):
        warnings.warn(
            f"{path.name} is not in Unicode, and was read as {name}. "
            "If its letters come out wrong, save it as UTF-8.",
            stacklevel=2,
        )
    return name


def _telling_part(chunk: bytes) -> bytes:
    """The first lines that are not ASCII."""
    lines = (line for line in io.BytesIO(chunk) if not line.isascii())
    sample = b"".join(islice(lines, _SAMPLE_LINES))[:_SAMPLE_BYTES]
    # chardet knows prose, so Cyrillic and Greek words in capitals are put in small letters.
    return re.sub(rb"[\xc0-\xdf]{3,}", lambda word: bytes(code + 32 for code in word[0]), sample)
