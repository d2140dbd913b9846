"""What the methods that wrap an estimator with scikit-learn's interface share."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ensemblist.arrays import Floats
from ensemblist.errors import InputError
from ensemblist.schema.columns import Task
from ensemblist_training.methods.method import Job
from ensemblist_training.rows import Rows

# The run decides these: its seed, its threads, its splits and the types of its columns.
_NOT_FOR_USERS = {
    "categorical_features", "copy_X", "early_stopping", "estimator", "init", "n_iter_no_change",
    "n_jobs", "oob_score", "probability", "random_state", "scoring", "validation_fraction",
    "verbose", "warm_start",
}  # fmt: skip


class Pair(NamedTuple):
    """An estimator's two classes."""

    classifier: Any
    regressor: Any

    def for_task(self, task: Task) -> Any:
        return self.regressor if task == "regression" else self.classifier

    def known_settings(self, task: Task) -> set[str]:
        return set(self.for_task(task)().get_params()) - _NOT_FOR_USERS

    def build(self, job: Job, defaults: dict[str, Any], **fixed: Any) -> Any:
        """Unfitted, with the job's settings over `defaults`, and `fixed` over both."""
        estimator = self.for_task(job.task)()
        if "random_state" in estimator.get_params():
            fixed["random_state"] = job.seed
        return estimator.set_params(**defaults | job.settings | fixed)


def fit_rows(estimator: Any, rows: Rows, task: Task, **arguments: Any) -> Any:
    with warnings.catch_warnings():
        # Validation shows how good the model is, however its solver stopped.
        warnings.simplefilter("ignore", ConvergenceWarning)
        target, weights = target_of(rows, task), weights_of(rows)
        return estimator.fit(rows.matrix, target, sample_weight=weights, **arguments)


def target_of(rows: Rows, task: Task) -> Any:
    return rows.target if task == "regression" else rows.target.astype(np.int64)


def weights_of(rows: Rows) -> Floats | None:
    """With a mean of 1, so that the unit of the weights does not change how strong a penalty is."""
    return None if rows.weights is None else rows.weights / rows.weights.mean()


def count_setting(job: Job, key: str, default: int) -> int:
    """A setting that we read ourselves, and so have to check ourselves."""
    value = job.settings.get(key, default)
    if not isinstance(value, int | np.integer) or value < 1:
        raise InputError(f"The setting {key} must be a whole number from 1 up, not {value!r}.")
    return int(value)
