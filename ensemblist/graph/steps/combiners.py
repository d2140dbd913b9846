"""Steps that combine the answers of several members."""

from ensemblist.arrays import Floats, Matrix
from ensemblist.graph.node import Step, require


class Mean(Step):
    """The weighted mean of the inputs."""

    weights: Floats

    def check(self, *widths: int) -> int:
        require(len(widths) == len(self.weights), "one weight for each input")
        require(len(set(widths)) == 1 and self.weights.sum() > 0, "inputs of one width")
        return widths[0]

    def run(self, *members: Matrix) -> Matrix:
        total = members[0] * self.weights[0]
        for member, weight in zip(members[1:], self.weights[1:], strict=True):
            total += member * weight
        total /= self.weights.sum()
        return total
