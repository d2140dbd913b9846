"""Early stopping, for the methods whose rounds we run one by one."""

import time
from collections.abc import Callable

import numpy as np

from ensemblist_training.methods.method import Fitted, Job


class Stopping:
    """Stops at the deadline, or `patience` rounds and a `margin` of the total past the best one."""

    def __init__(self, job: Job, patience: int, margin: float = 0.0) -> None:
        self._job, self._patience, self._margin = job, patience, margin
        self._curve: list[tuple[int, float]] = []
        self._n_rounds, self._best_loss = 0, np.inf
        self._started = time.monotonic()
        self._deadline = max(job.deadline, self._started + job.overtime())
        self.best_round = 0

    def is_best(self, stopping_loss: Callable[[], float]) -> bool:
        """Count a round. With no rows to stop on, the latest is the best."""
        self._n_rounds += 1
        if self._job.stopping_rows is not None:
            loss = float(stopping_loss())
            if not np.isfinite(loss):
                return False
            self._curve.append((self._n_rounds, loss))
            if loss >= self._best_loss:
                return False
            self._best_loss = loss
        self.best_round = self._n_rounds
        return True

    def is_due(self) -> bool:
        is_stale = self._n_rounds > (1 + self._margin) * self.best_round + self._patience
        return is_stale or time.monotonic() > self._deadline

    def fitted(self, estimator: object) -> Fitted:
        if not self.best_round:
            raise ValueError("it diverged; lower its learning rate")
        return Fitted(
            estimator, self.best_round, self._curve, rounds_seconds=time.monotonic() - self._started
        )
