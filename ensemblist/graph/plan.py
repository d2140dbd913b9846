"""Running a graph."""

from collections.abc import Sequence

import numpy as np

from ensemblist.arrays import Matrix
from ensemblist.graph.node import Node, in_order

# Rows go through the whole graph a block at a time, so that memory does not grow with the batch.
BLOCK_ROWS = 4096


class Plan:
    """The steps that some nodes need, in order. A step that they share runs once."""

    def __init__(self, ends: Sequence[Node]) -> None:
        nodes = in_order(ends)
        (self.input_width,) = {node.width for node in nodes if node.step is None}
        slots = {node: 0 for node in nodes if node.step is None}
        self._calls = []
        for node in nodes:
            if node.step is not None:
                self._calls.append((node.step.run, [slots[source] for source in node.inputs]))
                slots[node] = len(self._calls)
        self._ends = [slots[node] for node in ends]

    def run(self, matrix: Matrix) -> list[Matrix]:
        """The value of each end, for C-ordered float64 rows."""
        if matrix.shape[1] != self.input_width:
            raise ValueError(f"The graph takes {self.input_width} columns, not {matrix.shape[1]}.")
        if len(matrix) <= BLOCK_ROWS:
            return self._run_block(matrix)
        starts = range(0, len(matrix), BLOCK_ROWS)
        blocks = [self._run_block(matrix[start : start + BLOCK_ROWS]) for start in starts]
        return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]

    def _run_block(self, matrix: Matrix) -> list[Matrix]:
        values = [matrix]
        for run, sources in self._calls:
            values.append(run(*[values[source] for source in sources]))
        return [values[end] for end in self._ends]


def evaluate(node: Node, matrix: Matrix) -> Matrix:
    """One node's value, for callers that need it once."""
    return Plan([node]).run(np.ascontiguousarray(matrix, np.float64))[0]
