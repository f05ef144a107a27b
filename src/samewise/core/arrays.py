"""Names for the arrays that pass between stages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Hashes = NDArray[np.uint64]
Indices = NDArray[np.int32]
Levels = NDArray[np.uint8]
Offsets = NDArray[np.int64]
Rows = NDArray[np.int64]
