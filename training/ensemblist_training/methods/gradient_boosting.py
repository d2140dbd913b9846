"""scikit-learn's gradient boosting, with exact splits."""

import time
from typing import Any

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.rounds import (
    learning_curve,
    most_rounds,
    patience,
    stopping_loss,
)
from ensemblist_training.methods.scikit import Pair, fit_rows

_BOOSTERS = Pair(GradientBoostingClassifier, GradientBoostingRegressor)
_DEFAULTS = {"max_depth": 4, "max_features": 0.4, "min_samples_leaf": 8, "subsample": 0.8}
known_settings = _BOOSTERS.known_settings


def fit(job: Job) -> Fitted:
    booster = _BOOSTERS.build(job, _DEFAULTS, n_estimators=most_rounds(job, "n_estimators"))
    losses: list[float] = []
    stages = None
    if job.stopping_rows is not None:
        # A generator: it reads each round's trees only when it is asked for that round.
        staged = getattr(booster, "staged_predict_proba", booster.staged_predict)
        stages = staged(job.stopping_rows.matrix)

    def should_stop(round_idx: int, *_: Any) -> bool:
        if stages is not None:
            scores = next(stages)
            losses.append(stopping_loss(job, scores.reshape(len(scores), -1)))
            if round_idx - np.argmin(losses) > patience(booster.learning_rate):
                return True
        return time.monotonic() > job.deadline

    fit_rows(booster, job.rows, job.task, monitor=should_stop)
    if losses:
        booster.estimators_ = booster.estimators_[: np.argmin(losses) + 1]
    return Fitted(booster, len(booster.estimators_), learning_curve(losses))
