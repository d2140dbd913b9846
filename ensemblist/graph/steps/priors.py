"""Undoing a change of class shares."""

import numpy as np

from ensemblist.arrays import Floats, Matrix
from ensemblist.graph.node import Step, require


class ShiftPriors(Step):
    """Each class's probability times its factor, scaled to sum to 1 again."""

    factors: Floats

    def check(self, width: int) -> int:
        require(len(self.factors) == width, "one factor for each class")
        require((np.isfinite(self.factors) & (self.factors > 0)).all(), "positive factors")
        return width

    def run(self, probabilities: Matrix) -> Matrix:
        odds = probabilities * self.factors
        odds /= odds.sum(axis=1, keepdims=True)
        return odds
