"""The one way that kernels are declared."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile with Numba on first use. Kernels check no bounds: their step has, when it loaded."""
    # No fastmath: it assumes that NaN never occurs, and NaN marks a missing value.
    compiled = numba.njit(nogil=True, cache=True, error_model="numpy")(function)
    return cast(Callable[P, R], compiled)
