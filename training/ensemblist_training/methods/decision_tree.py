"""One decision tree."""

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.sampling import fit_in_time
from ensemblist_training.methods.scikit import Pair, fit_rows

SIZE_LIMITS = {"ccp_alpha", "max_depth", "max_leaf_nodes", "min_samples_leaf", "min_samples_split"}

_TREES = Pair(DecisionTreeClassifier, DecisionTreeRegressor)
known_settings = _TREES.known_settings


def fit(job: Job) -> Fitted:
    defaults = {}
    if SIZE_LIMITS.isdisjoint(job.settings):
        # A fully grown tree learns the noise, and gives only probabilities of 0 and 1.
        defaults["min_samples_leaf"] = round(len(job.rows) ** 0.4)
    return fit_in_time(
        job,
        lambda rows: Fitted(fit_rows(_TREES.build(job, defaults), rows, job.task)),
        pilot_rows=5000,
        power=1.2,
    )
