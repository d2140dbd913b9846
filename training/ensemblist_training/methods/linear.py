"""Logistic regression, or ridge regression."""

from dataclasses import replace
from typing import Any

from sklearn.linear_model import LogisticRegression, Ridge

from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.sampling import fit_in_time
from ensemblist_training.methods.scikit import Pair, fit_rows

_MODELS = Pair(LogisticRegression, Ridge)
known_settings = _MODELS.known_settings


def fit(job: Job) -> Fitted:
    return fit_in_time(
        job, lambda rows: Fitted(fit_rows(_model(job), rows, job.task)), pilot_rows=2500, power=1.0
    )


def _model(job: Job) -> Any:
    # The more features there are for each row, the more they have to be held back.
    penalty = 1 + 30 * job.rows.matrix.shape[1] / len(job.rows)
    if job.task == "regression":
        return _MODELS.build(job, {"alpha": penalty})
    settings = {"C": 1 / penalty, "max_iter": 300} | job.settings
    # scikit-learn 1.10 deprecates C for its inverse, which 1.9 does not take.
    if "alpha" in known_settings(job.task):
        settings.setdefault("alpha", 1 / settings.pop("C"))
    return _MODELS.build(replace(job, settings=settings), {})
