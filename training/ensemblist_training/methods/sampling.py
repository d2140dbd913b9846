"""Samples of a job's rows, for bags and for learners that cannot be stopped part-way."""

import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ensemblist.arrays import Integers
from ensemblist_training.methods.method import Job
from ensemblist_training.rows import Rows

T = TypeVar("T")

_GROWTH = 4


def sample_rows(job: Job, n_rows: int, rng: np.random.Generator) -> Integers:
    """Row numbers in order: `n_rows` at random, and one more for each class that those lack."""
    return with_every_class(job, rng.choice(len(job.rows), n_rows, replace=False))


def bootstrap_rows(job: Job, n_rows: int, rng: np.random.Generator) -> Integers:
    """The same with replacement. Weights become chances, so the sample needs none of its own."""
    chances = None if job.rows.weights is None else job.rows.weights / job.rows.weights.sum()
    return with_every_class(job, rng.choice(len(job.rows), n_rows, p=chances))


def with_every_class(job: Job, row_idx: Integers) -> Integers:
    if job.task != "regression":
        target = job.rows.target
        lacking = np.flatnonzero(np.isin(target, target[row_idx], invert=True))
        row_idx = np.append(row_idx, lacking[np.unique(target[lacking], return_index=True)[1]])
    return np.sort(row_idx)


def fit_in_time(
    job: Job,
    fit: Callable[[Rows], T],
    *,
    pilot_rows: int,
    power: float,
    most_rows: int | None = None,
) -> T:
    """Fit on all the rows if the deadline allows, or else on as many as it does.

    Fits on growing samples, from `pilot_rows` up, tell which; time is taken to grow as the rows to
    the given `power`. The result depends on the clock only if the deadline is too near.
    """
    n_wanted = min(len(job.rows), most_rows or len(job.rows))
    needs_pilot = job.deadline < np.inf and n_wanted > _GROWTH * pilot_rows
    n_rows = pilot_rows if needs_pilot else n_wanted
    while True:
        started = time.monotonic()
        fitted = fit(job.rows.take(sample_rows(job, n_rows, np.random.default_rng(job.seed))))
        now = time.monotonic()
        affordable = n_rows * (max(job.deadline - now, 0) / max(now - started, 1e-6)) ** (1 / power)
        if n_rows == n_wanted or affordable < min(1.5 * n_rows, n_wanted):
            return fitted
        n_rows = n_wanted if affordable >= n_wanted else int(min(affordable, _GROWTH * n_rows))
