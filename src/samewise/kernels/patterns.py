"""Where each character stands in a block of up to 64, as the bits of one word.

The bit-parallel distances take a long string one block at a time, so one small table serves any
length. It is the start of the scratch array, and is all zeros between calls. The rest, from
`WORKSPACE` on, holds nothing that a later call relies on.
"""

import numpy as np
from numpy.typing import NDArray

from samewise.kernels.compiling import inlined

Chars = NDArray[np.uint32]
Scratch = NDArray[np.uint64]

BLOCK = 64
ZERO, ONE = np.uint64(0), np.uint64(1)

# A word for each of Unicode's code points would take 9 MB. So only the small ones have their own;
# a larger one stands where both its low and its high bits do, which is just as exact.
_SMALL = np.uint64(1 << 10)
_LOW_PARTS = _SMALL
_HIGH_PARTS = _LOW_PARTS + _SMALL
WORKSPACE = int(_HIGH_PARTS + 0x110000 // _SMALL)


def scratch_for(longest: int) -> Scratch:
    """Scratch space for one thread to compare strings of up to `longest` characters."""
    return np.zeros(WORKSPACE + 2 * longest, np.uint64)


@inlined
def mark(block: Chars, scratch: Scratch) -> None:
    """Enter a block in the table."""
    bit = ONE
    for char in block:
        if char < _SMALL:
            scratch[char] |= bit
        else:
            scratch[_LOW_PARTS + char % _SMALL] |= bit
            scratch[_HIGH_PARTS + char // _SMALL] |= bit
        bit <<= ONE


@inlined
def unmark(block: Chars, scratch: Scratch) -> None:
    """Leave the table as it was before `mark`."""
    for char in block:
        if char < _SMALL:
            scratch[char] = ZERO
        else:
            scratch[_LOW_PARTS + char % _SMALL] = scratch[_HIGH_PARTS + char // _SMALL] = ZERO


@inlined
def places(char: np.uint32, scratch: Scratch) -> np.uint64:
    """Bit `i` is set where character `i` of the marked block is `char`."""
    if char < _SMALL:
        return np.uint64(scratch[char])
    return np.uint64(scratch[_LOW_PARTS + char % _SMALL] & scratch[_HIGH_PARTS + char // _SMALL])
