"""Steps that combine the answers of several members."""

import numpy as np

from ensemblist.arrays import Floats, Matrix
from ensemblist.graph.jit import brief_kernel
from ensemblist.graph.node import Step, require


class Mean(Step):
    """The weighted mean of the inputs."""

    weights: Floats

    def check(self, *widths: int) -> int:
        require(len(widths) == len(self.weights), "one weight for each input")
        require(len(set(widths)) == 1, "inputs of one width")
        require(sum(self.weights.tolist()) > 0, "weights with a positive sum")
        return widths[0]

    def run(self, *members: Matrix) -> Matrix:
        out = np.empty(members[0].shape)
        _mean(np.concatenate(members), self.weights, out)
        return out


@brief_kernel
def _mean(stacked: Matrix, weights: Floats, out: Matrix) -> None:
    """`stacked` holds the members' answers, one member below another."""
    total_weight = 0.0
    for weight in weights:
        total_weight += weight
    for cell in range(out.size):
        total = 0.0
        for member in range(len(weights)):
            total += stacked.flat[member * out.size + cell] * weights[member]
        out.flat[cell] = total / total_weight
