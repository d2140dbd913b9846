"""scikit-learn's gradient boosting on histograms."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.rounds import (
    learning_curve,
    most_rounds,
    patience,
    rounds_in_time,
)
from ensemblist_training.methods.scikit import Pair, fit_rows, target_of, weights_of

_BOOSTERS = Pair(HistGradientBoostingClassifier, HistGradientBoostingRegressor)
_DEFAULTS = {"learning_rate": 0.08, "l2_regularization": 1.0, "max_features": 0.5}
_FIRST_ROUNDS = 3
known_settings = _BOOSTERS.known_settings


def fit(job: Job) -> Fitted:
    started, stopping = time.monotonic(), job.stopping_rows
    booster = _BOOSTERS.build(
        job,
        _DEFAULTS | {"min_samples_leaf": int(np.clip(len(job.rows) // 20, 1, 20))},
        categorical_features=job.n_levels > 0,
        early_stopping=stopping is not None,
        warm_start=True,
    )
    booster.n_iter_no_change = patience(booster.learning_rate)
    arguments: dict[str, Any] = {}
    if stopping is not None:
        arguments["X_val"], arguments["y_val"] = stopping.matrix, target_of(stopping, job.task)
        arguments["sample_weight_val"] = weights_of(stopping)

    # Its binning fails on a column of gaps alone. A constant one is just as idle.
    is_empty = np.isnan(job.rows.matrix).all(axis=0)
    rows = replace(job.rows, matrix=np.where(is_empty, 0.0, job.rows.matrix))

    # It cannot be stopped, but it can be continued. Each call bins the rows again, so they are few.
    n_wanted, n_done, n_more = most_rounds(job, "max_iter"), 0, _FIRST_ROUNDS
    with threadpool_limits(job.n_threads, "openmp"):
        while n_more and n_done < n_wanted:
            booster.max_iter = min(n_done + n_more, n_wanted)
            n_done = fit_rows(booster, rows, job.task, **arguments).n_iter_
            if n_done < booster.max_iter:
                break
            # Half of what seems to fit, because the pace can slow.
            n_more = rounds_in_time(job, n_done, started) // 2

    # Its first score is that of no trees.
    losses = (-booster.validation_score_[1:]).tolist()
    if losses:
        del booster._predictors[np.argmin(losses) + 1 :]
    return Fitted(booster, booster.n_iter_, learning_curve(losses))
