"""Functions that turn raw scores into activations, probabilities or values."""

from collections.abc import Callable

import numpy as np

from ensemblist.arrays import Matrix
from ensemblist.graph.node import Step, require


def _sigmoid(raw: Matrix) -> Matrix:
    return np.exp(-np.logaddexp(0.0, -raw))


def _softmax(raw: Matrix) -> Matrix:
    odds = np.exp(raw - raw.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


_FUNCTIONS: dict[str, Callable[[Matrix], Matrix]] = {
    "exp": np.exp,
    "log": np.log,
    "relu": lambda raw: np.maximum(raw, 0.0),
    "sigmoid": _sigmoid,
    "softmax": _softmax,
    "tanh": np.tanh,
    "two_classes": lambda raw: _sigmoid(raw * [-1.0, 1.0]),
}


class Link(Step):
    """A named function. `two_classes` turns one log-odds into both classes' probabilities."""

    function: str

    def check(self, width: int) -> int:
        require(self.function in _FUNCTIONS, "a known function")
        if self.function == "two_classes":
            require(width == 1, "one column of log-odds")
            return 2
        return width

    def run(self, matrix: Matrix) -> Matrix:
        return _FUNCTIONS[self.function](matrix)
