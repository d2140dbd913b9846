"""Linear models and the layers of a network."""

from ensemblist.arrays import Floats, Matrix
from ensemblist.graph.node import Step, require


class Dense(Step):
    """`x @ weights + biases`."""

    weights: Matrix
    biases: Floats

    def check(self, width: int) -> int:
        require(self.weights.shape == (width, len(self.biases)), "weights of (inputs, outputs)")
        return len(self.biases)

    def run(self, matrix: Matrix) -> Matrix:
        out = matrix @ self.weights
        out += self.biases
        return out
