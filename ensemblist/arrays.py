"""The array types, named once. A step's fields are converted and checked by these annotations."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Layout(NamedTuple):
    dtype: type[np.generic]
    ndim: int


# What flows between steps: (n_rows, width), C-ordered, with NaN for a missing value.
Matrix = Annotated[NDArray[np.float64], Layout(np.float64, 2)]
Floats = Annotated[NDArray[np.float64], Layout(np.float64, 1)]
Indices = Annotated[NDArray[np.int32], Layout(np.int32, 1)]
Flags = Annotated[NDArray[np.bool_], Layout(np.bool_, 1)]

# Row numbers, class numbers and groups, as NumPy's own functions return them. Never stored.
Integers = NDArray[np.int64]
