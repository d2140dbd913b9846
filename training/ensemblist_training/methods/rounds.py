"""When a method that works in rounds should stop."""

import time

import numpy as np

from ensemblist.arrays import Matrix
from ensemblist.metrics.catalogue import METRICS
from ensemblist.schema.columns import Target
from ensemblist_training.methods.method import Job
from ensemblist_training.methods.scikit import count_setting

_MOST_ROUNDS = 1000
_ROUNDS_WITHOUT_STOPPING = 200


def most_rounds(job: Job, key: str) -> int:
    """How many rounds to run if nothing stops them. `key` is the setting that caps them."""
    most = count_setting(job, key, _MOST_ROUNDS)
    if job.stopping_rows is not None:
        return most
    return min(most, job.rounds or count_setting(job, key, _ROUNDS_WITHOUT_STOPPING))


def patience(learning_rate: float) -> int:
    """How many rounds a booster may go without improving."""
    return 10 + int(1.5 / max(learning_rate, 1e-3))


def rounds_in_time(job: Job, n_done: int, started: float) -> int:
    """How many more rounds fit before the deadline, at the pace of those since `started`."""
    now = time.monotonic()
    return int(np.clip(n_done * (job.deadline - now) / max(now - started, 1e-6), 0, 1e9))


def stopping_loss(job: Job, scores: Matrix) -> float:
    """Log loss or squared error, of scores for the job's stopping rows."""
    rows = job.stopping_rows or job.rows
    scores = scores.reshape(len(rows), -1)
    is_regression = job.task == "regression"
    target = Target(
        name="", task=job.task, classes=[] if is_regression else [*range(len(scores[0]))]
    )
    metric = METRICS["mse" if is_regression else "log_loss"]
    return metric.loss(target, rows.target, scores, rows.weights)


def learning_curve(losses: list[float]) -> list[tuple[int, float]]:
    return list(enumerate(map(float, losses), start=1))
