"""From a file to its text: unpacking and decoding."""

import gzip
import io
import zlib
from pathlib import Path

from samewise.core.errors import SamewiseError
from samewise.tables.limits import check_unpacked

_GZIP_MARK = b"\x1f\x8b"
# UTF-16 needs its byte-order mark: without one, any short file passes for Chinese.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def head(source: Path | bytes, size: int) -> bytes:
    if isinstance(source, bytes):
        return source[:size]
    with source.open("rb") as file:
        return file.read(size)


def unpacked(path: Path) -> Path | bytes:
    """A gzipped file's bytes, or else the path itself, which Polars reads without a copy."""
    # Not by suffix: browsers unpack downloads without renaming them.
    if head(path, len(_GZIP_MARK)) != _GZIP_MARK:
        return path
    packed = path.stat().st_size
    content = io.BytesIO()
    try:
        with gzip.open(path) as file:
            while chunk := file.read(1 << 22):
                content.write(chunk)
                check_unpacked(content.tell(), packed, "Unpack it first, with gunzip.")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SamewiseError(
            f"the gzip file is damaged or cut short ({error}). Copy or pack it again."
        ) from error
    return content.getvalue()


def is_binary(text: str) -> bool:
    """Database exports leave a stray NUL here and there; what is not text is full of them."""
    return text.count("\0") * 10 > len(text)


def decoded(source: Path | bytes) -> str:
    from charset_normalizer import from_bytes

    content = source if isinstance(source, bytes) else source.read_bytes()
    # Tables are not prose: the default threshold takes their codes and punctuation for noise.
    matches = from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=10.0, preemptive_behaviour=False
    )
    # Not best(), which rates some valid UTF-8 below its garbled reading as Windows-1252.
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or is_binary(text := str(match)):
        raise SamewiseError(
            "it is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark. "
            "Save it as UTF-8, or give it the suffix of its real format."
        )
    return text.removeprefix("\ufeff")
