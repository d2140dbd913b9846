"""Nearest neighbours."""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from ensemblist.schema.columns import Task
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.sampling import sample_rows, with_every_class
from ensemblist_training.methods.scikit import Pair, count_setting, target_of

_NEIGHBOURS = Pair(KNeighborsClassifier, KNeighborsRegressor)
# Every prediction reads every row that is kept.
_MOST_ROWS = 20_000


def known_settings(task: Task) -> set[str]:
    return {"max_rows", "n_neighbors", "p", "weights"}


def fit(job: Job) -> Fitted:
    rng = np.random.default_rng(job.seed)
    n_rows = min(len(job.rows), count_setting(job, "max_rows", _MOST_ROWS))
    if (weights := job.rows.weights) is None:
        row_idx = sample_rows(job, n_rows, rng)
    else:
        # The library takes no weights, so a row is kept as often as its weight earns.
        marks = (rng.random() + np.arange(n_rows)) / n_rows * weights.sum()
        row_idx = with_every_class(job, weights.cumsum()[:-1].searchsorted(marks, "right"))
    rows = job.rows.take(row_idx)
    # A class needs more neighbours than a mean does, to have a probability above zero.
    default = round(n_rows ** (0.25 if job.task == "regression" else 0.4))
    estimator = _NEIGHBOURS.for_task(job.task)(
        n_neighbors=min(count_setting(job, "n_neighbors", default), len(rows)),
        weights=job.settings.get("weights", "uniform"),
        p=job.settings.get("p", 2),
    )
    return Fitted(estimator.fit(rows.matrix, target_of(rows, job.task)))
