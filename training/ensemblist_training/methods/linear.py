"""Logistic regression, or ridge regression."""

from sklearn.linear_model import LogisticRegression, Ridge

from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.sampling import fit_in_time
from ensemblist_training.methods.scikit import Pair, fit_rows

_MODELS = Pair(LogisticRegression, Ridge)
known_settings = _MODELS.known_settings


def fit(job: Job) -> Fitted:
    # The more features there are for each row, the more they have to be held back.
    penalty = 1 + 30 * job.rows.matrix.shape[1] / len(job.rows)
    defaults = (
        {"alpha": penalty} if job.task == "regression" else {"C": 1 / penalty, "max_iter": 300}
    )
    return fit_in_time(
        job,
        lambda rows: Fitted(fit_rows(_MODELS.build(job, defaults), rows, job.task)),
        pilot_rows=2500,
        power=1.0,
    )
