"""Fitting scikit-learn's multi-layer perceptron, an epoch at a time."""

import copy
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor

from ensemblist.schema.columns import Task
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.rounds import most_rounds, stopping_loss
from ensemblist_training.methods.stopping import Stopping

_DEFAULTS = {"hidden_layer_sizes": (128, 64), "learning_rate_init": 3e-3}
_SETTINGS = """
    activation alpha batch_size beta_1 beta_2 epsilon max_iter momentum n_iter_no_change
    nesterovs_momentum solver
"""
# An epoch of a large table is split, so that the deadline is looked at often enough.
_ROWS_A_ROUND = 20_000


def known_settings(task: Task) -> set[str]:
    return {*_DEFAULTS, *_SETTINGS.split()}


def fit(job: Job) -> Fitted:
    rows, is_regression = job.rows, job.task == "regression"
    network = (MLPRegressor if is_regression else MLPClassifier)(
        **{"batch_size": min(len(rows), int(np.clip(len(rows) // 16, 16, 200)))}
        | _DEFAULTS
        | job.settings,
        random_state=np.random.RandomState(job.seed),
    )
    centre, spread = (rows.target.mean(), rows.target.std() or 1.0) if is_regression else (0, 1)
    classes: dict[str, Any] = {} if is_regression else {"classes": np.unique(rows.target)}
    rng = np.random.default_rng(job.seed)

    def loss() -> float:
        matrix = (job.stopping_rows or rows).matrix
        if is_regression:
            return stopping_loss(job, network.predict(matrix)[:, np.newaxis] * spread + centre)
        return stopping_loss(job, network.predict_proba(matrix))

    stopping, best = Stopping(job, network.n_iter_no_change), network
    for _ in range(most_rounds(job, "max_iter")):
        part = rows.take(rng.permutation(len(rows))[:_ROWS_A_ROUND])
        network.partial_fit(part.matrix, (part.target - centre) / spread, part.weights, **classes)
        if stopping.is_best(loss):
            best = copy.deepcopy(network)
        if stopping.is_due():
            break
    # The last layer takes over the target's scale.
    best.coefs_[-1] = best.coefs_[-1] * spread
    best.intercepts_[-1] = best.intercepts_[-1] * spread + centre
    return stopping.fitted(best)
