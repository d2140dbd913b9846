"""A series as its distinct cells, so that the value rules see each of them once."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ensemblist.arrays import Floats, Integers
from ensemblist.schema.readers import Reader

MANY_ROWS = 200_000
"""From so many rows on, a look at the first ones for a quicker way pays for itself."""

_FEW_TEXTS = 4
_Positions = NDArray[np.integer[Any]]


class Distinct:
    """A series' distinct cells, and for each row the position of its own. Nulls come last."""

    def __init__(self, series: pl.Series) -> None:
        self.positions: _Positions
        if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Null):
            self.unique, self.positions = series, np.arange(len(series))
        else:
            self.unique, self.positions = _by_comparing(series) or _by_hashing(series)

    @cached_property
    def cells(self) -> list[Any]:
        return [*self.unique.to_list(), None]

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.positions, minlength=len(self.cells))

    def read(self, reader: Reader) -> Floats:
        return np.fromiter(map(reader.read, self.cells), np.float64)[self.positions]


def _by_comparing(series: pl.Series) -> tuple[pl.Series, _Positions] | None:
    """A pass for each text, if the first rows show them all. Hashing costs seven such passes."""
    if series.dtype != pl.String or len(series) < MANY_ROWS:
        return None
    unique = series.head(1000).drop_nulls().unique(maintain_order=True)
    if len(unique) > _FEW_TEXTS:
        return None
    positions = np.full(len(series), len(unique), np.int8)
    for position, text in enumerate(unique):
        positions += (series == text).fill_null(False).to_numpy() * np.int8(position - len(unique))
    are_all_found = np.count_nonzero(positions == len(unique)) == series.null_count()
    return (unique, positions) if are_all_found else None


def _by_hashing(series: pl.Series) -> tuple[pl.Series, _Positions]:
    if series.dtype in (pl.String, pl.Categorical, pl.Enum):
        categories = pl.Categories.random()
        coded = series.cast(pl.String).cast(pl.Categorical(categories))
        unique, positions = categories.to_series(), coded.to_physical()
    else:
        unique = series.unique().drop_nulls()
        positions = series.replace_strict(unique, pl.int_range(len(unique), eager=True))
    return unique, positions.fill_null(len(unique)).to_numpy()
