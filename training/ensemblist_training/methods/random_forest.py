"""A random forest."""

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from ensemblist_training.methods.forests import fit_forest
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.scikit import Pair

_FORESTS = Pair(RandomForestClassifier, RandomForestRegressor)
known_settings = _FORESTS.known_settings


def fit(job: Job) -> Fitted:
    defaults = {"max_features": 0.4} if job.task == "regression" else {}
    return fit_forest(_FORESTS, job, defaults, draws_a_row=1)
