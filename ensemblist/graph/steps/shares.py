"""Steps that calibrate scores, and make probabilities of them."""

import numpy as np

from ensemblist.arrays import Floats, Indices, Matrix
from ensemblist.graph.jit import kernel
from ensemblist.graph.node import Step, require, require_indices


class Normalize(Step):
    """Each row divided by its sum. A row of zeros becomes equal shares."""

    def check(self, width: int) -> int:
        return width

    def run(self, matrix: Matrix) -> Matrix:
        return _normalize(matrix)


@kernel
def _normalize(matrix: Matrix) -> Matrix:
    out = np.empty(matrix.shape)
    width = matrix.shape[1]
    for row in range(len(matrix)):
        total = matrix[row].sum()
        for i in range(width):
            out[row, i] = matrix[row, i] / total if total else 1 / width
    return out


class Interpolate(Step):
    """For column i, the line through its `knots` and `values`, held level beyond the ends.

    Both run from `offsets[i]` to `offsets[i + 1]`.
    """

    offsets: Indices
    knots: Floats
    values: Floats

    @classmethod
    def of(cls, knots: list[Floats], values: list[Floats]) -> "Interpolate":
        offsets = np.cumsum([0, *map(len, knots)])
        return cls(offsets, np.concatenate(knots), np.concatenate(values))

    def check(self, width: int) -> int:
        require(len(self.offsets) == width + 1, "one line for each column")
        require(len(self.knots) == len(self.values), "one value for each knot")
        require_indices(self.offsets, len(self.knots) + 1, "offsets")
        require((np.diff(self.offsets) > 0).all(), "at least one knot in each line")
        return width

    def run(self, matrix: Matrix) -> Matrix:
        out = np.empty(matrix.shape)
        for i in range(matrix.shape[1]):
            line = slice(self.offsets[i], self.offsets[i + 1])
            out[:, i] = np.interp(matrix[:, i], self.knots[line], self.values[line])
        return out
