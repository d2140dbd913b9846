"""Steps that pick and join columns."""

import numpy as np

from ensemblist.arrays import Indices, Matrix
from ensemblist.graph.node import Step, require, require_indices


class Select(Step):
    """The given columns, in the given order; a column may repeat."""

    columns: Indices

    def check(self, width: int) -> int:
        require_indices(self.columns, width, "columns")
        return len(self.columns)

    def run(self, matrix: Matrix) -> Matrix:
        return matrix.take(self.columns, axis=1)


class Concatenate(Step):
    """The inputs side by side."""

    def check(self, *widths: int) -> int:
        require(widths, "at least one input")
        return sum(widths)

    def run(self, *parts: Matrix) -> Matrix:
        return np.concatenate(parts, axis=1)
