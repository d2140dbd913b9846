"""Reading a whole column at once: a list of cells, a NumPy array or a polars series."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ensemblist.arrays import Floats, Matrix
from ensemblist.schema.readers import NumberReader, Reader, TextReader

if TYPE_CHECKING:
    import polars as pl

Cells: TypeAlias = "Sequence[Any] | NDArray[Any] | pl.Series"
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""`map`, or the like of it in threads."""

FEW_CELLS = 4000
"""Up to here, a look-up for each cell is quicker than finding the distinct ones."""

_NUMBERS_AND_NULL = frozenset({float, int, type(None)})
_ROWS_IN_CACHE = 16_384


def read_column(reader: Reader, cells: Cells) -> Floats:
    """Each cell as `reader.read` gives it. The result may be a view of `cells`."""
    if isinstance(cells, np.ndarray):
        if isinstance(reader, NumberReader) and cells.dtype.kind in "fiu":
            return reader.screen(cells.astype(np.float64, copy=False))
        cells = list(cells) if cells.dtype.kind in "mM" else cells.tolist()
    if not isinstance(cells, Sequence):
        from ensemblist.schema.series import read_series

        return read_series(reader, cells)
    if isinstance(reader, NumberReader) and _NUMBERS_AND_NULL.issuperset(map(type, cells)):
        with suppress(OverflowError):
            return reader.screen(np.fromiter(cells, np.float64, len(cells)))
    try:
        return np.fromiter(map(reader.__getitem__, cells), np.float64, len(cells))
    except TypeError:  # A list or an object where a cell should be.
        return np.fromiter(map(reader.read, cells), np.float64, len(cells))


def read_words(reader: TextReader, cells: Cells) -> NDArray[np.bool_]:
    """For each cell, a flag for each of the column's words."""
    flags = np.zeros((len(cells), reader.column.width), np.bool_)
    for row, cell in zip(flags, cells, strict=True):
        row[reader.slots(cell)] = True
    return flags


def side_by_side(parts: Sequence[NDArray[Any]], n_rows: int, mapper: Mapper = map) -> Matrix:
    """Join columns and blocks of columns into a new C-ordered matrix."""
    blocks = [part[:, None] if part.ndim == 1 else part for part in parts]
    matrix = np.empty((n_rows, sum(block.shape[1] for block in blocks)))

    def fill(start: int) -> None:
        rows = slice(start, start + _ROWS_IN_CACHE)
        np.concatenate([block[rows] for block in blocks], axis=1, out=matrix[rows])

    # Filling a column touches a cache line in every row, so take the rows a few at a time.
    list(mapper(fill, range(0, n_rows if blocks else 0, _ROWS_IN_CACHE)))
    return matrix
