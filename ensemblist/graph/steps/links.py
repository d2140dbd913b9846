"""The functions between layers, and between raw scores and answers."""

from collections.abc import Callable

import numpy as np

from ensemblist.arrays import Matrix
from ensemblist.graph.jit import brief_kernel
from ensemblist.graph.node import Step, require

_LEAST_PROBABILITY = 1e-7

# The last link of a model is a kernel: on one narrow row, each call to NumPy costs more than it.
# The smooth ones between layers are left to NumPy, whose `exp` takes several numbers at once.


@brief_kernel
def _two_classes(raw: Matrix, out: Matrix) -> None:
    for row in range(len(raw)):
        odds = np.exp(-abs(raw[row, 0]))
        likelier = int(raw[row, 0] > 0)
        out[row, likelier] = 1 / (1 + odds)
        out[row, 1 - likelier] = odds / (1 + odds)


@brief_kernel
def _softmax(raw: Matrix, out: Matrix) -> None:
    for row in range(len(raw)):
        top, total = -np.inf, 0.0
        for k in range(raw.shape[1]):
            top = max(top, raw[row, k])
        for k in range(raw.shape[1]):
            # Compared first, since an infinite score less itself is NaN.
            out[row, k] = 1.0 if raw[row, k] == top else np.exp(raw[row, k] - top)
            total += out[row, k]
        for k in range(raw.shape[1]):
            out[row, k] /= total


@brief_kernel
def _relu(raw: Matrix, out: Matrix) -> None:
    for cell in range(raw.size):
        out.flat[cell] = 0.0 if raw.flat[cell] < 0 else raw.flat[cell]


def _one_plus_odds_against(raw: Matrix) -> Matrix:
    out = np.negative(raw)
    np.exp(out, out)
    out += 1.0
    return out


_FUNCTIONS: dict[str, Callable[[Matrix], Matrix]] = {
    "exp": np.exp,
    "log": np.log,
    "log_probability": lambda raw: np.log(np.maximum(raw, _LEAST_PROBABILITY)),
    "sigmoid": lambda raw: np.reciprocal(_one_plus_odds_against(raw)),
    "silu": lambda raw: raw / _one_plus_odds_against(raw),
    "tanh": np.tanh,
}
_KERNELS = {"relu": _relu, "softmax": _softmax, "two_classes": _two_classes}


class Link(Step):
    """A named function. `two_classes` turns one log-odds into both classes' probabilities."""

    function: str

    def check(self, width: int) -> int:
        require(self.function in _FUNCTIONS or self.function in _KERNELS, "a known function")
        if self.function == "two_classes":
            require(width == 1, "one column of log-odds")
            return 2
        return width

    def run(self, matrix: Matrix) -> Matrix:
        if (fill := _KERNELS.get(self.function)) is None:
            return _FUNCTIONS[self.function](matrix)
        out = np.empty((len(matrix), 2) if fill is _two_classes else matrix.shape)
        fill(matrix, out)
        return out
