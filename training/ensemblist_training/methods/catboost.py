"""Fitting CatBoost, on our own encodings of the categories: its counters are not compiled."""

import time
from typing import Any, NamedTuple

import catboost

from ensemblist.schema.columns import Task
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.rounds import learning_curve, most_rounds, patience
from ensemblist_training.methods.scikit import Pair, fit_rows, target_of, weights_of

_BOOSTERS = Pair(catboost.CatBoostClassifier, catboost.CatBoostRegressor)
_DEFAULTS = {"learning_rate": 0.08, "depth": 6}
_OTHER_SETTINGS = """
    bagging_temperature boosting_type bootstrap_type border_count grow_policy iterations l2_leaf_reg
    leaf_estimation_iterations loss_function max_leaves min_data_in_leaf random_strength rsm
    subsample
"""


class _Deadline(NamedTuple):
    deadline: float

    def after_iteration(self, _: Any) -> bool:
        """Whether to go on."""
        return time.monotonic() < self.deadline


def known_settings(task: Task) -> set[str]:
    return {*_DEFAULTS, *_OTHER_SETTINGS.split()}


def fit(job: Job) -> Fitted:
    booster = _BOOSTERS.build(
        job,
        _DEFAULTS,
        iterations=most_rounds(job, "iterations"),
        random_seed=job.seed,
        thread_count=job.n_threads,
        allow_writing_files=False,
        logging_level="Silent",
    )
    arguments: dict[str, Any] = {"callbacks": [_Deadline(job.deadline)]}
    if (stopping := job.stopping_rows) is not None:
        target, weights = target_of(stopping, job.task), weights_of(stopping)
        arguments["eval_set"] = catboost.Pool(stopping.matrix, target, weight=weights)
        arguments["early_stopping_rounds"] = 2 * patience(booster.get_param("learning_rate"))
    fit_rows(booster, job.rows, job.task, **arguments)
    losses: list[float] = next(iter(booster.evals_result_.get("validation", {}).values()), [])
    return Fitted(booster, booster.tree_count_, learning_curve(losses))
