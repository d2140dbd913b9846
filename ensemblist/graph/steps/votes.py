"""Steps that decide: between classes, or between the answers of several members."""

from functools import cached_property

import numpy as np

from ensemblist.arrays import Floats, Integers, Matrix
from ensemblist.graph.jit import kernel
from ensemblist.graph.node import Step, require

_MOST_CLASSES = 100_000


class ArgMax(Step):
    """The index of each row's first maximum, so that a tie goes to the lowest class."""

    def check(self, width: int) -> int:
        require(width > 0, "at least one column")
        return 1

    def run(self, matrix: Matrix) -> Matrix:
        return np.asarray(matrix.argmax(axis=1, keepdims=True), np.float64)


class Exceeds(Step):
    """1 where `x > threshold`, and 0 elsewhere."""

    threshold: float

    def check(self, width: int) -> int:
        return width

    def run(self, matrix: Matrix) -> Matrix:
        return (matrix > self.threshold).astype(np.float64)


class Vote(Step):
    """Each class's share of the weight. Every column of the inputs is one member's class index."""

    weights: Floats
    n_classes: int

    def check(self, *widths: int) -> int:
        _require_weights(self.weights, widths)
        require(0 < self.n_classes <= _MOST_CLASSES, f"1 to {_MOST_CLASSES} classes")
        return self.n_classes

    def run(self, *members: Matrix) -> Matrix:
        counts = _count(np.concatenate(members, axis=1), self.weights, self.n_classes)
        # Dividing last keeps a tie exact.
        counts /= self._total
        return counts

    @cached_property
    def _total(self) -> float:
        return float(self.weights.sum())


class Median(Step):
    """The lowest of the inputs' columns at which half of the weight is reached."""

    weights: Floats

    def check(self, *widths: int) -> int:
        _require_weights(self.weights, widths)
        return 1

    def run(self, *members: Matrix) -> Matrix:
        answers = np.concatenate(members, axis=1)
        # NumPy's vectorised sort is several times faster than Numba's.
        return _medians(answers, answers.argsort(axis=1).ravel(), self.weights)


def _require_weights(weights: Floats, widths: tuple[int, ...]) -> None:
    require(len(weights) == sum(widths) and weights.sum() > 0, "one weight for each member")


@kernel
def _count(labels: Matrix, weights: Floats, n_classes: int) -> Matrix:
    out = np.zeros((len(labels), n_classes))
    for row in range(len(labels)):
        for member in range(len(weights)):
            if 0 <= labels[row, member] < n_classes:
                out[row, int(labels[row, member])] += weights[member]
    return out


@kernel
def _medians(answers: Matrix, order: Integers, weights: Floats) -> Matrix:
    out = np.empty((len(answers), 1))
    for row in range(len(answers)):
        members = order[row * len(weights) : (row + 1) * len(weights)]
        # Summed in the same order as below, so that exactly half is recognised.
        total = reached = 0.0
        for member in members:
            total += weights[member]
        for member in members:
            out[row, 0] = answers[row, member]
            reached += weights[member]
            if reached >= total / 2:
                break
    return out
