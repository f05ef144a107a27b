"""Distances on the Earth."""

import numpy as np

from samewise.core.arrays import Floats

MEAN_RADIUS_KM = 6371.0088


def haversine(lat1: Floats, lng1: Floats, lat2: Floats, lng2: Floats) -> Floats:
    """Kilometres along the great circle between points in degrees; NaN where one is NaN.

    The sines take the time, so plain NumPy is about as fast as a loop, with nothing to compile.
    """
    north = np.sin(np.radians(lat2 - lat1) / 2)
    east = np.sin(np.radians(lng2 - lng1) / 2)
    squared = north**2 + np.cos(np.radians(lat1)) * np.cos(np.radians(lat2)) * east**2
    # Rounding can take opposite points just past 1.
    kilometres: Floats = 2 * MEAN_RADIUS_KM * np.arcsin(np.sqrt(np.clip(squared, 0, 1)))
    return kilometres
