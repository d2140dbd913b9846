"""Splits of libraries that cast their input to float32, as splits on the float64 input."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensemblist.arrays import Floats


def before_rounding(limits: NDArray[Any], *, strict: bool = False) -> Floats:
    """The greatest float64 x for which `float32(x) <= limit`, or `<` where strict."""
    with np.errstate(over="ignore"):
        nearest = limits.astype(np.float32)
        goes_right = nearest >= limits if strict else nearest > limits
        last_left = np.where(goes_right, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        first_right = np.nextafter(last_left, np.float32(np.inf))
        middle = (last_left.astype(np.float64) + first_right) / 2
        # The midpoint itself rounds to whichever of the two is even.
        rounds_left = middle.astype(np.float32) == last_left
        return np.where(rounds_left, middle, np.nextafter(middle, -np.inf))
