"""Many strings as one buffer of characters, which is how kernels read text."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.core.arrays import Array, Offsets
from samewise.kernels.compiling import kernel

# Python gets through so many strings while Polars is still planning its calls.
_FEW = 500
# So many strings at a time are first taken for ASCII, which needs no decoding.
_RUN = 8
# The bits of a character's first byte that belong to its code point, by the byte's high half.
_PAYLOADS = np.array([0x7F] * 12 + [0x1F, 0x1F, 0x0F, 0x07], np.uint8)


class Strings(NamedTuple):
    """String `i` is `chars[offsets[i]:offsets[i + 1]]`, in Unicode code points."""

    chars: Array
    offsets: Offsets


def _offsets(lengths: pl.Series) -> Offsets:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths.fill_null(0).to_numpy(), out=offsets[1:])
    return offsets


def utf8(values: pl.Series) -> tuple[NDArray[np.uint8], Offsets]:
    """The bytes of a Polars series of strings, and where each starts; a null has none."""
    if len(values) <= _FEW:
        texts = [(text or "").encode() for text in values.to_list()]
        ends = np.fromiter(accumulate(map(len, texts), initial=0), np.int64)
        return np.frombuffer(b"".join(texts), np.uint8), ends
    data = np.frombuffer(values.str.join("").cast(pl.Binary).item(), np.uint8)
    return data, _offsets(values.str.len_bytes())


def pack(values: pl.Series, *, narrow: bool = False) -> Strings:
    """The strings of a Polars series; a null becomes the empty string.

    `narrow` keeps ASCII at one byte a character, at the price of a kernel compiled for each width.
    """
    data, offsets = utf8(values)
    if narrow and data.max(initial=0) < 128:
        return Strings(data, offsets)
    chars = np.empty(len(data), np.uint32)
    return Strings(chars[: _decode(data, offsets, chars)], offsets)


@kernel
def _decode(data: Array, offsets: Offsets, out: Array) -> int:
    """UTF-8 as code points, with `offsets` changed to count those. Python's would hold the GIL."""
    read = written = 0
    for first in range(1, len(offsets), _RUN):
        ends = offsets[first : first + _RUN]
        run, widened, seen = data[read : ends[-1]], out[written:], 0
        for at in range(len(run)):
            widened[at] = run[at]
            seen |= run[at]
        if seen < 0x80:
            for row in range(len(ends)):
                ends[row] -= read - written
            read, written = read + len(run), written + len(run)
            continue
        for row in range(len(ends)):
            for byte in data[read : ends[row]]:
                if byte >> 6 == 0b10:
                    out[written - 1] = out[written - 1] << 6 | byte & 0x3F
                else:
                    out[written] = byte & _PAYLOADS[byte >> 4]
                    written += 1
            read, ends[row] = ends[row], written
    return written
