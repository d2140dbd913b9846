"""Scoring each row by the members of a bag that did not learn from it."""

from collections.abc import Callable

import numpy as np

from ensemblist.arrays import Integers, Matrix
from ensemblist_training.methods.method import Job


class OutOfBag:
    def __init__(self, job: Job) -> None:
        width = 1 if job.task == "regression" else int(job.rows.target.max()) + 1
        self._totals = np.zeros((len(job.rows), width))
        self._counts = np.zeros((len(job.rows), 1))

    def add(self, sample: Integers, matrix: Matrix, score: Callable[[Matrix], Matrix]) -> None:
        """Count a member, which learned from the `sample` of `matrix`."""
        left_out = np.flatnonzero(np.bincount(sample, minlength=len(matrix)) == 0)
        if len(left_out):
            self._totals[left_out] += score(matrix[left_out]).reshape(len(left_out), -1)
            self._counts[left_out] += 1

    def scores(self) -> Matrix | None:
        """NaN for a row that every member saw, and None if that is all of them."""
        if not self._counts.any():
            return None
        return self._totals / np.where(self._counts, self._counts, np.nan)
