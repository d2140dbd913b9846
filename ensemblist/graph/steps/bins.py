"""The step that turns numbers into codes."""

import numpy as np

from ensemblist.arrays import Floats, Indices, Matrix
from ensemblist.graph.jit import kernel
from ensemblist.graph.node import Step, require, require_indices


class Bin(Step):
    """How many of its column's edges a number has reached. A gap has reached none.

    Column i's edges are `edges[offsets[i]:offsets[i + 1]]`.
    """

    offsets: Indices
    edges: Floats

    @classmethod
    def of(cls, edges: list[Floats]) -> "Bin":
        return cls(np.cumsum([0, *map(len, edges)]), np.concatenate(edges))

    def check(self, width: int) -> int:
        require(len(self.offsets) == width + 1, "edges for each column")
        require_indices(self.offsets, len(self.edges) + 1, "offsets")
        return width

    def run(self, matrix: Matrix) -> Matrix:
        return _bin(matrix, self.offsets, self.edges)


@kernel
def _bin(matrix: Matrix, offsets: Indices, edges: Floats) -> Matrix:
    out = np.empty(matrix.shape)
    for i in range(matrix.shape[1]):
        own = edges[offsets[i] : offsets[i + 1]]
        for row in range(len(matrix)):
            # For so few edges, counting is quicker than a search, whose branches are unpredictable.
            reached = 0
            for edge in range(len(own)):
                reached += matrix[row, i] >= own[edge]
            out[row, i] = reached
    return out
