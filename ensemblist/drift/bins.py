"""Counting rows into bins, in the same way for training's rows and for a service's."""

from collections.abc import Sequence

import numpy as np

from ensemblist.arrays import Integers, Matrix
from ensemblist.schema.columns import Schema


def column_values(schema: Schema, matrix: Matrix) -> Matrix:
    """(n_columns, n_rows), from encoded rows. A text counts as the number of its known words."""
    if all(column.width == 1 for column in schema.columns):
        return np.ascontiguousarray(matrix.T)
    return np.array([matrix[:, s.start : s.stop].sum(axis=1) for s in schema.slots().values()])


class Bins:
    """For each of several columns: one bin below each cut, one above the last, and the gaps."""

    def __init__(self, cuts: Sequence[Sequence[float]]) -> None:
        self._n_cuts = list(map(len, cuts))
        # NaN pads the shorter lists, since no value reaches it.
        self._floors = np.full((len(cuts), max(self._n_cuts, default=0) + 2), np.nan)
        for floors, own in zip(self._floors, cuts, strict=True):
            floors[: len(own) + 1] = [-np.inf, *own]

    def count(self, values: Matrix) -> Integers:
        """A line of counts for each line of `values`, padded with zeros, and with the gaps last."""
        reaching = np.column_stack([(values >= at[:, None]).sum(axis=1) for at in self._floors.T])
        return np.column_stack([-np.diff(reaching), values.shape[1] - reaching[:, 0]])

    def unpadded(self, counts: Integers) -> list[list[int]]:
        lines = zip(counts.tolist(), self._n_cuts, strict=True)
        return [[*line[: n_cuts + 1], line[-1]] for line, n_cuts in lines]
