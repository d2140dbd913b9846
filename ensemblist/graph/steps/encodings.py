"""Steps that turn category codes into features."""

from functools import cached_property

import numpy as np

from ensemblist.arrays import Floats, Indices, Matrix
from ensemblist.graph.jit import brief_kernel
from ensemblist.graph.node import Step, require, require_indices


class Lookup(Step):
    """Output i looks column `columns[i]` up in the table `values[offsets[i]:offsets[i + 1]]`.

    A table's first entry is for a missing cell, its second for a code outside the table (an
    unseen category), and the rest for the codes 0, 1, 2 and so on.
    """

    columns: Indices
    offsets: Indices
    values: Floats

    @classmethod
    def of(cls, columns: list[int], tables: list[Floats]) -> "Lookup":
        offsets = np.cumsum([0, *map(len, tables)])
        return cls(np.asarray(columns), offsets, np.concatenate([np.empty(0), *tables]))

    def check(self, width: int) -> int:
        require_indices(self.columns, width, "columns")
        require(len(self.offsets) == len(self.columns) + 1, "one table for each output")
        require_indices(self.offsets, len(self.values) + 1, "offsets")
        require((np.diff(self.offsets) >= 2).all(), "entries for missing and unseen in each table")
        return len(self.columns)

    def run(self, matrix: Matrix) -> Matrix:
        out = np.empty((len(matrix), len(self.columns)))
        _look_up(matrix, self.columns, self.offsets, self.values, out)
        return out


@brief_kernel
def _look_up(
    matrix: Matrix, columns: Indices, offsets: Indices, values: Floats, out: Matrix
) -> None:
    for row in range(len(matrix)):
        for i in range(len(columns)):
            code = matrix[row, columns[i]]
            if 0 <= code < offsets[i + 1] - offsets[i] - 2:
                out[row, i] = values[offsets[i] + 2 + int(code)]
            else:
                out[row, i] = values[offsets[i] + (0 if np.isnan(code) else 1)]


class OneHot(Step):
    """`sizes[i]` flags for column i. A missing cell or a code outside them sets none."""

    sizes: Indices

    def check(self, width: int) -> int:
        require(len(self.sizes) == width and (self.sizes >= 0).all(), "a size for each column")
        return self._width

    @cached_property
    def _width(self) -> int:
        return int(self.sizes.sum())

    def run(self, matrix: Matrix) -> Matrix:
        out = np.zeros((len(matrix), self._width))
        _one_hot(matrix, self.sizes, out)
        return out


@brief_kernel
def _one_hot(matrix: Matrix, sizes: Indices, out: Matrix) -> None:
    for row in range(len(matrix)):
        start = 0
        for i in range(len(sizes)):
            if 0 <= matrix[row, i] < sizes[i]:
                out[row, start + int(matrix[row, i])] = 1.0
            start += sizes[i]
