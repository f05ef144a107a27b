"""Many strings as one buffer of characters, which is how kernels read text."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.core.arrays import Offsets


class Strings(NamedTuple):
    """String `i` is `chars[offsets[i]:offsets[i + 1]]`, in Unicode code points."""

    chars: NDArray[np.uint32]
    offsets: Offsets


def pack(values: pl.Series) -> Strings:
    """The strings of a Polars series; a null becomes the empty string."""
    offsets = np.zeros(len(values) + 1, np.int64)
    np.cumsum(values.str.len_chars().fill_null(0).to_numpy(), out=offsets[1:])
    joined: str = values.str.join("").item()
    if joined.isascii():
        return Strings(np.frombuffer(joined.encode(), np.uint8).astype(np.uint32), offsets)
    return Strings(np.frombuffer(bytearray(joined, "utf-32-le"), np.uint32), offsets)
