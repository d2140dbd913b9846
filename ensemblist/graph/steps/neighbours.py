"""The nearest-neighbours step. Its arrays are training rows."""

from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ensemblist.arrays import Flags, Floats, Indices, Layout, Matrix
from ensemblist.graph.jit import inlined, kernel
from ensemblist.graph.node import Step, require, require_indices

_Singles = Annotated[NDArray[np.float32], Layout(np.float32, 2)]
_PointIdx = Annotated[NDArray[np.int32], Layout(np.int32, 2)]

# How many distances are estimated at a time: few enough to stay in the cache.
_BLOCK_CELLS = 1 << 18
_RUN = 64


class _Screen(NamedTuple):
    """For x moved by `centre`: `[x, 1] @ factors + shrink * |x|²` is at most a squared distance."""

    centre: Floats
    factors: _Singles
    shrink: float


class Neighbours(Step):
    """The mean answer of the `k` nearest points. At equal distances the earlier point wins.

    With `by_distance` a point's weight is 1 / distance, and points at no distance take all of it.
    """

    points: Matrix
    answer_idx: Indices
    """Each point's row of `answers`."""
    answers: Matrix
    k: int
    manhattan: bool
    by_distance: bool

    def check(self, width: int) -> int:
        require(self.points.shape == (len(self.answer_idx), width), "an answer for each point")
        require(0 < self.k <= len(self.points), "at least k points")
        require_indices(self.answer_idx, len(self.answers), "answers")
        return int(self.answers.shape[1])

    def run(self, matrix: Matrix) -> Matrix:
        nearest, distances = self._nearest(matrix, self.k)
        return _mean_answers(nearest, distances, self.answer_idx, self.answers, self.by_distance)

    def ties(self, matrix: Matrix) -> Flags:
        """Rows whose answer another search could give differently, through order or rounding."""
        nearest, distances = self._nearest(matrix, min(2 * self.k + 8, len(self.points)))
        # Libraries expand the square, which leaves this much doubt in a squared distance.
        doubt = 1e-13 * (np.square(matrix).sum(axis=1, keepdims=True) + np.square(distances))
        tied = np.abs(np.square(distances) - np.square(distances[:, [self.k - 1]])) <= doubt
        answers = self.answer_idx[nearest]
        disagree = (tied & (answers != answers[:, [self.k - 1]])).any(axis=1)
        ties: Flags = tied[:, self.k :].any(axis=1) & (disagree | tied[:, -1])
        if self.by_distance:
            ties |= np.square(distances[:, 0]) <= 1e5 * doubt[:, 0]
        return ties

    @cached_property
    def _screen(self) -> _Screen:
        centre = self.points.mean(axis=0)
        moved = self.points - centre
        # Covers the rounding of a float32 dot product of this length.
        shrink = 1 - 2 * (len(centre) + 4) * float(np.finfo(np.float32).eps)
        factors = np.vstack([-2 * moved.T, shrink * np.square(moved).sum(axis=1)])
        with np.errstate(over="ignore"):
            return _Screen(centre, np.ascontiguousarray(factors, np.float32), shrink)

    def _nearest(self, matrix: Matrix, k: int) -> tuple[_PointIdx, Matrix]:
        """A float32 product rules most points out. The rest are measured exactly, so the result
        depends neither on that product's rounding nor on the other rows."""
        centre, factors, shrink = self._screen
        nearest = np.zeros((len(matrix), k), np.int32)
        distances = np.full((len(matrix), k), np.inf)
        moved, norms = _moved(matrix, centre, shrink)
        n_rows = max(16, _BLOCK_CELLS // len(self.points))
        for start in range(0, len(matrix), n_rows):
            rows = slice(start, start + n_rows)
            with np.errstate(all="ignore"):
                floors = moved[rows] @ factors
            _search(
                matrix[rows], self.points, floors, norms[rows], self.manhattan,
                nearest[rows], distances[rows],
            )  # fmt: skip
        return nearest, distances if self.manhattan else np.sqrt(distances)


@kernel
def _moved(matrix: Matrix, centre: Floats, shrink: float) -> tuple[_Singles, Floats]:
    moved = np.ones((len(matrix), len(centre) + 1), np.float32)
    norms = np.zeros(len(matrix))
    for row in range(len(matrix)):
        for i in range(len(centre)):
            moved[row, i] = offset = matrix[row, i] - centre[i]
            norms[row] += shrink * offset * offset
    return moved, norms


@kernel
def _search(
    matrix: Matrix,
    points: Matrix,
    floors: _Singles,
    norms: Floats,
    manhattan: bool,
    out_nearest: _PointIdx,
    out_distances: Matrix,
) -> None:
    """Keep each row's nearest points in order. Euclidean distances are left squared."""
    for row in range(len(matrix)):
        nearest, distances = out_nearest[row], out_distances[row]
        limit = np.float32(np.inf)
        for start in range(0, len(points), _RUN):
            run = floors[row, start : start + _RUN]
            if _all_above(run, limit):
                continue
            for i in range(len(run)):
                if limit < run[i] < np.inf:
                    continue
                distance = _distance(matrix[row], points[start + i], manhattan)
                if distance < distances[-1]:
                    _insert(nearest, distances, start + i, distance)
                    # A Manhattan distance is never below the Euclidean one.
                    furthest = distances[-1] ** 2 if manhattan else distances[-1]
                    limit = np.float32(furthest * (1 + 1e-6) - norms[row])


@inlined
def _all_above(run: NDArray[np.float32], limit: np.float32) -> bool:
    # Without an early exit the loop is vectorised. An overflow rules nothing out.
    above = True
    for i in range(len(run)):
        above &= (run[i] > limit) & (run[i] < np.float32(np.inf))
    return above


@inlined
def _distance(row: Floats, point: Floats, manhattan: bool) -> float:
    total = 0.0
    for i in range(len(row)):
        offset = row[i] - point[i]
        total += abs(offset) if manhattan else offset * offset
    return total


@inlined
def _insert(nearest: Indices, distances: Floats, point: int, distance: float) -> None:
    at = len(nearest) - 1
    while at > 0 and distances[at - 1] > distance:
        nearest[at], distances[at] = nearest[at - 1], distances[at - 1]
        at -= 1
    nearest[at], distances[at] = point, distance


@kernel
def _mean_answers(
    nearest: _PointIdx, distances: Matrix, answer_idx: Indices, answers: Matrix, by_distance: bool
) -> Matrix:
    out = np.zeros((len(nearest), answers.shape[1]))
    for row in range(len(nearest)):
        total = 0.0
        for i in range(nearest.shape[1]):
            weight = 1.0
            if by_distance and distances[row, 0] == 0:
                weight = 1.0 if distances[row, i] == 0 else 0.0
            elif by_distance and distances[row, 0] < np.inf:
                weight = 1 / distances[row, i]
            total += weight
            for column in range(answers.shape[1]):
                out[row, column] += weight * answers[answer_idx[nearest[row, i]], column]
        for column in range(answers.shape[1]):
            out[row, column] /= total
    return out
