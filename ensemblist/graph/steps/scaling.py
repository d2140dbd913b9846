"""Steps that change each number on its own."""

import numpy as np

from ensemblist.arrays import Floats, Matrix
from ensemblist.graph.jit import brief_kernel
from ensemblist.graph.node import Step, require


class Fill(Step):
    """Each column's missing cells become its entry of `values`."""

    values: Floats

    def check(self, width: int) -> int:
        require(len(self.values) == width, "one value for each column")
        return width

    def run(self, matrix: Matrix) -> Matrix:
        out = np.empty(matrix.shape)
        _fill(matrix, self.values, out)
        return out


@brief_kernel
def _fill(matrix: Matrix, values: Floats, out: Matrix) -> None:
    for row in range(len(matrix)):
        for i in range(len(values)):
            out[row, i] = values[i] if np.isnan(matrix[row, i]) else matrix[row, i]


class Standardize(Step):
    """`(x - centres) / scales`. A true division, so that a split downstream cannot flip."""

    centres: Floats
    scales: Floats

    def check(self, width: int) -> int:
        require(len(self.centres) == len(self.scales) == width, "a centre and a scale a column")
        return width

    def run(self, matrix: Matrix) -> Matrix:
        out = np.empty(matrix.shape)
        _standardize(matrix, self.centres, self.scales, out)
        return out


@brief_kernel
def _standardize(matrix: Matrix, centres: Floats, scales: Floats, out: Matrix) -> None:
    for row in range(len(matrix)):
        for i in range(len(centres)):
            out[row, i] = (matrix[row, i] - centres[i]) / scales[i]
