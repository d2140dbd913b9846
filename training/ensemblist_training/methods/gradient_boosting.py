"""scikit-learn's gradient boosting, with exact splits."""

from typing import Any

from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.rounds import most_rounds, patience, stopping_loss
from ensemblist_training.methods.scikit import Pair, fit_rows
from ensemblist_training.methods.stopping import Stopping

_BOOSTERS = Pair(GradientBoostingClassifier, GradientBoostingRegressor)
_DEFAULTS = {"max_depth": 4, "max_features": 0.4, "min_samples_leaf": 8, "subsample": 0.8}
known_settings = _BOOSTERS.known_settings


def fit(job: Job) -> Fitted:
    booster = _BOOSTERS.build(job, _DEFAULTS, n_estimators=most_rounds(job, "n_estimators"))
    stopping = Stopping(job, patience(booster.learning_rate))
    # A generator: it reads each round's trees only when it is asked for that round.
    staged = getattr(booster, "staged_predict_proba", booster.staged_predict)
    stages = staged((job.stopping_rows or job.rows).matrix)

    def should_stop(*_: Any) -> bool:
        stopping.is_best(lambda: stopping_loss(job, next(stages)))
        return stopping.is_due()

    fit_rows(booster, job.rows, job.task, monitor=should_stop)
    booster.estimators_ = booster.estimators_[: stopping.best_round]
    return stopping.fitted(booster)
