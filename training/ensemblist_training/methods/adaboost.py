"""AdaBoost of shallow trees."""

import time

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ensemblist.schema.columns import Task
from ensemblist_training.methods.calibrating import fit_calibrated
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.rounds import rounds_in_time
from ensemblist_training.methods.scikit import Pair, count_setting, fit_rows

_BOOSTERS = Pair(AdaBoostClassifier, AdaBoostRegressor)
_TREES = Pair(DecisionTreeClassifier, DecisionTreeRegressor)


def known_settings(task: Task) -> set[str]:
    return _BOOSTERS.known_settings(task) | {"max_depth"}


def fit(job: Job) -> Fitted:
    is_regression = job.task == "regression"
    # A tree needs several leaves for each class to be right often enough.
    depth = 7 if is_regression else 2 * int(np.ceil(np.log2(job.rows.target.max() + 1)))
    tree = _TREES.for_task(job.task)(max_depth=count_setting(job, "max_depth", depth))
    settings = {"learning_rate": 0.5} | job.settings
    settings.pop("max_depth", None)
    booster = _BOOSTERS.for_task(job.task)(tree, random_state=job.seed).set_params(**settings)

    booster.n_estimators = count_setting(job, "n_estimators", 100)
    if job.deadline < np.inf:
        # The library can be neither stopped nor continued, so time one tree and plan.
        started = time.monotonic()
        fit_rows(tree.set_params(random_state=job.seed), job.rows, job.task)
        n_in_time = rounds_in_time(job, 1, started) // (1.5 if is_regression else 2.5)
        booster.n_estimators = int(np.clip(n_in_time, 1, booster.n_estimators))
    if is_regression:
        return Fitted(fit_rows(booster, job.rows, job.task))
    # Its own probabilities stay near equal shares, however sure its vote is.
    return Fitted(fit_calibrated(booster, job.rows, job))
