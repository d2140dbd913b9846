"""Fitting XGBoost."""

import time
from typing import Any

import numpy as np
import xgboost

from ensemblist.schema.columns import Task
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.rounds import learning_curve, most_rounds, patience
from ensemblist_training.methods.scikit import Pair, fit_rows, weights_of

_BOOSTERS = Pair(xgboost.XGBClassifier, xgboost.XGBRegressor)
_DEFAULTS = {"learning_rate": 0.08, "max_depth": 6, "subsample": 0.8, "colsample_bylevel": 0.7}
_OTHER_SETTINGS = """
    colsample_bynode colsample_bytree gamma grow_policy max_bin max_cat_threshold max_cat_to_onehot
    max_delta_step max_leaves min_child_weight n_estimators objective reg_alpha reg_lambda
    scale_pos_weight
"""


class _Deadline(xgboost.callback.TrainingCallback):  # type: ignore[misc]
    def __init__(self, deadline: float) -> None:
        super().__init__()
        self._deadline = deadline

    def after_iteration(self, *_: Any) -> bool:
        return time.monotonic() > self._deadline


def known_settings(task: Task) -> set[str]:
    return {*_DEFAULTS, *_OTHER_SETTINGS.split()}


def fit(job: Job) -> Fitted:
    booster = _BOOSTERS.build(
        job,
        _DEFAULTS,
        n_estimators=most_rounds(job, "n_estimators"),
        n_jobs=job.n_threads,
        enable_categorical=True,
        feature_types=["c" if n_levels else "q" for n_levels in job.n_levels],
        callbacks=[_Deadline(job.deadline)],
    )
    if (stopping := job.stopping_rows) is None:
        fit_rows(booster, job.rows, job.task)
        return Fitted(booster, booster.get_booster().num_boosted_rounds())
    fit_rows(
        booster.set_params(early_stopping_rounds=patience(booster.learning_rate)),
        job.rows,
        job.task,
        eval_set=[(stopping.matrix, stopping.target)],
        sample_weight_eval_set=[weights_of(stopping)],
        verbose=False,
    )
    (losses,) = booster.evals_result()["validation_0"].values()
    # Early stopping does not hear of the round that the deadline ends.
    best_round = int(np.argmin(losses))
    booster.get_booster().best_iteration = best_round
    return Fitted(booster, best_round + 1, learning_curve(losses))
