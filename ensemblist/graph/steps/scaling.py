"""Steps that change each number on its own."""

import numpy as np

from ensemblist.arrays import Floats, Matrix
from ensemblist.graph.node import Step, require


class Fill(Step):
    """Each column's missing cells become its entry of `values`."""

    values: Floats

    def check(self, width: int) -> int:
        require(len(self.values) == width, "one value for each column")
        return width

    def run(self, matrix: Matrix) -> Matrix:
        return np.where(np.isnan(matrix), self.values, matrix)


class Standardize(Step):
    """`(x - centres) / scales`. A true division, so that a split downstream cannot flip."""

    centres: Floats
    scales: Floats

    def check(self, width: int) -> int:
        require(len(self.centres) == len(self.scales) == width, "a centre and a scale a column")
        return width

    def run(self, matrix: Matrix) -> Matrix:
        return (matrix - self.centres) / self.scales
