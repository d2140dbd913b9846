"""The steps of a support vector machine. `KernelSum`'s arrays hold training rows."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from ensemblist.arrays import Floats, Indices, Matrix
from ensemblist.graph.jit import inlined, kernel
from ensemblist.graph.node import Step, require, require_indices

# How many similarities are held at a time: few enough to stay in the cache.
_BLOCK_CELLS = 1 << 17
# As good as zero, but clear of subnormal numbers, which are many times slower.
_LEAST_EXPONENT = -300.0


class KernelSum(Step):
    """For each group of points: a row's similarities to them, times their coefficients.

    `function` is rbf, poly or sigmoid, with the parameters that libsvm gives them.
    """

    points: Matrix
    coefficients: Matrix
    offsets: Indices
    """Group g is the points from `offsets[g]` to `offsets[g + 1]`."""
    function: str
    gamma: float
    coef0: float
    degree: int

    def check(self, width: int) -> int:
        require(self.points.shape == (len(self.coefficients), width), "coefficients for each point")
        require(self.function in ("rbf", "poly", "sigmoid"), "a known function")
        require(len(self.offsets) > 1 and len(self.points) > 0, "at least one group and one point")
        require_indices(self.offsets, len(self.points) + 1, "offsets")
        return (len(self.offsets) - 1) * int(self.coefficients.shape[1])

    def run(self, matrix: Matrix) -> Matrix:
        out = np.empty((len(matrix), len(self._groups), self.coefficients.shape[1]))
        n_rows = max(16, _BLOCK_CELLS // len(self.points))
        for start in range(0, len(matrix), n_rows):
            rows = slice(start, start + n_rows)
            similarities = self._similarities(matrix[rows])
            for i, group in enumerate(self._groups):
                out[rows, i] = similarities[:, group] @ self.coefficients[group]
        return out.reshape(len(matrix), out.shape[1] * out.shape[2])

    def _similarities(self, matrix: Matrix) -> Matrix:
        if self.function == "rbf":
            centre, factors = self._expanded_square
            exponents = _with_norms(matrix, centre) @ factors
            # A row too large to square is far from every point; fmax drops its NaN.
            return np.exp(np.fmax(exponents, _LEAST_EXPONENT, out=exponents), out=exponents)
        products = self.gamma * (matrix @ self.points.T) + self.coef0
        return products**self.degree if self.function == "poly" else np.tanh(products)

    @cached_property
    def _groups(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(self.offsets.tolist())]

    @cached_property
    def _expanded_square(self) -> tuple[Floats, Matrix]:
        """`[x, |x|², 1] @ factors` is -gamma |x - point|². Centring x keeps that accurate."""
        centre = self.points.mean(axis=0)
        moved = self.points - centre
        terms = np.vstack([-2 * moved.T, np.ones(len(moved)), np.square(moved).sum(axis=1)])
        return centre, np.ascontiguousarray(-self.gamma * terms)


@kernel
def _with_norms(matrix: Matrix, centre: Floats) -> Matrix:
    out = np.ones((len(matrix), len(centre) + 2))
    for row in range(len(matrix)):
        norm = 0.0
        for i in range(len(centre)):
            out[row, i] = matrix[row, i] - centre[i]
            norm += out[row, i] * out[row, i]
        out[row, len(centre)] = norm
    return out


class Duels(Step):
    """How many pairs each class wins. The input has a column for each pair, (0, 1), (0, 2) and so
    on, that is positive where the first wins.

    With `breaks_ties`, the summed margins add or take off less than a third of a win.
    """

    n_classes: int
    breaks_ties: bool

    def check(self, width: int) -> int:
        return _require_pairs(width, self.n_classes)

    def run(self, matrix: Matrix) -> Matrix:
        return _duels(matrix, self.n_classes, self.breaks_ties)


class Couple(Step):
    """Each class's probability, from the probability that the first of each pair wins.

    This is the second method of Wu, Lin and Weng (2004), stopped where libsvm stops it.
    """

    n_classes: int

    def check(self, width: int) -> int:
        return _require_pairs(width, self.n_classes)

    def run(self, matrix: Matrix) -> Matrix:
        return _couple(matrix, self.n_classes)


def _require_pairs(width: int, n_classes: int) -> int:
    require(n_classes > 1 and width == n_classes * (n_classes - 1) // 2, "a column for each pair")
    return n_classes


@kernel
def _duels(margins: Matrix, n_classes: int, breaks_ties: bool) -> Matrix:
    wins = np.zeros((len(margins), n_classes))
    sums = np.zeros((len(margins), n_classes))
    for row in range(len(margins)):
        pair = 0
        for i in range(n_classes):
            for j in range(i + 1, n_classes):
                wins[row, i if margins[row, pair] > 0 else j] += 1
                sums[row, i] += margins[row, pair]
                sums[row, j] -= margins[row, pair]
                pair += 1
            if breaks_ties:
                wins[row, i] += sums[row, i] / (3 * (abs(sums[row, i]) + 1))
    return wins


@kernel
def _couple(pairs: Matrix, n_classes: int) -> Matrix:
    out = np.full((len(pairs), n_classes), 1 / n_classes)
    for row in range(len(pairs)):
        form = np.zeros((n_classes, n_classes))
        pair = 0
        for i in range(n_classes):
            for j in range(i + 1, n_classes):
                first = min(max(pairs[row, pair], 1e-7), 1 - 1e-7)
                form[i, i] += (1 - first) ** 2
                form[j, j] += first**2
                form[i, j] = form[j, i] = -first * (1 - first)
                pair += 1
        _minimise(form, out[row])
    return out


@inlined
def _minimise(form: Matrix, shares: Floats) -> None:
    """Move the shares, one at a time, toward the least `shares @ form @ shares`."""
    n = len(shares)
    slopes = np.empty(n)
    for _ in range(max(100, n)):
        value = error = 0.0
        for i in range(n):
            slopes[i] = 0.0
            for j in range(n):
                slopes[i] += form[i, j] * shares[j]
            value += shares[i] * slopes[i]
        for i in range(n):
            error = max(error, abs(slopes[i] - value))
        if error < 0.005 / n:
            return
        for i in range(n):
            move = (value - slopes[i]) / form[i, i]
            shares[i] += move
            value = (value + move * (move * form[i, i] + 2 * slopes[i])) / (1 + move) ** 2
            for j in range(n):
                slopes[j] = (slopes[j] + move * form[i, j]) / (1 + move)
                shares[j] /= 1 + move
