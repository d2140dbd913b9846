"""Scoring each row by the members of a bag that did not learn from it."""

from collections.abc import Callable, Iterable

import numpy as np

from ensemblist.arrays import Integers, Matrix
from ensemblist_training.methods.method import Job

Scorer = Callable[[Integers], Matrix]
"""A member's scores for some of the job's rows."""


def out_of_bag(job: Job, samples: Iterable[Integers], scorers: Iterable[Scorer]) -> Matrix | None:
    """NaN for a row that every member saw, and None if that is all of them."""
    n_rows = len(job.rows)
    width = 1 if job.task == "regression" else int(job.rows.target.max()) + 1
    totals, counts = np.zeros((n_rows, width)), np.zeros((n_rows, 1))
    for sample, score in zip(samples, scorers, strict=True):
        left_out = np.flatnonzero(np.bincount(sample, minlength=n_rows) == 0)
        if len(left_out):
            totals[left_out] += score(left_out).reshape(-1, width)
            counts[left_out] += 1
    return totals / np.where(counts, counts, np.nan) if counts.any() else None
