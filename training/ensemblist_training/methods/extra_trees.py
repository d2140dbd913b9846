"""Extremely randomised trees."""

from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from ensemblist_training.methods.forests import fit_forest
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.scikit import Pair

_FORESTS = Pair(ExtraTreesClassifier, ExtraTreesRegressor)
known_settings = _FORESTS.known_settings


def fit(job: Job) -> Fitted:
    defaults = {"max_features": 0.6 if job.task == "regression" else 0.4}
    # They do best on all the rows. Two draws a row reach 86%, and leave some out of the bag.
    return fit_forest(_FORESTS, job, defaults, draws_a_row=2)
