"""The arrays that the packed forms are made of."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ensemblist.arrays import Integers, Layout
from ensemblist.graph.jit import inlined

Bytes = Annotated[NDArray[np.int8], Layout(np.int8, 1)]
ByteTable = Annotated[NDArray[np.int8], Layout(np.int8, 2)]
Table = Annotated[NDArray[np.int32], Layout(np.int32, 2)]
# Unsigned, so that Numba need not allow for an index that counts from the end.
Offsets = Annotated[NDArray[np.uint32], Layout(np.uint32, 1)]
Words = Annotated[NDArray[np.uint64], Layout(np.uint64, 1)]

_CACHE_LINE = 64


def starts(lengths: NDArray[Any]) -> Integers:
    """Where runs of these lengths start, when laid end to end."""
    return np.asarray(np.cumsum(lengths) - lengths, np.int64)


@inlined
def empty_bytes(size: int) -> Bytes:
    """So many, starting on a cache line, since a load across two lines costs double."""
    spare = np.empty(size + _CACHE_LINE, np.int8)
    return spare[-np.int64(spare.ctypes.data) % _CACHE_LINE :][:size]
