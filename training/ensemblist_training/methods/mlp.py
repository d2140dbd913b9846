"""Fitting scikit-learn's multi-layer perceptron, an epoch at a time."""

import copy
import time
from typing import Any

import numpy as np
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.neural_network import MLPClassifier, MLPRegressor

from ensemblist.schema.columns import Task
from ensemblist_training.methods.method import Fitted, Job

_DEFAULTS = {"hidden_layer_sizes": (128, 64), "learning_rate_init": 3e-3, "max_iter": 200}
_SETTINGS = """
    activation alpha batch_size beta_1 beta_2 epsilon momentum n_iter_no_change nesterovs_momentum
    solver
"""
# An epoch of a large table is split, so that the deadline is looked at often enough.
_ROWS_A_ROUND = 20_000


def known_settings(task: Task) -> set[str]:
    return {*_DEFAULTS, *_SETTINGS.split()}


def fit(job: Job) -> Fitted:
    rows, stopping, is_regression = job.rows, job.stopping_rows, job.task == "regression"
    network = (MLPRegressor if is_regression else MLPClassifier)(
        **{"batch_size": min(len(rows), int(np.clip(len(rows) // 16, 16, 200)))}
        | _DEFAULTS
        | job.settings,
        random_state=np.random.RandomState(job.seed),
    )
    centre, spread = (rows.target.mean(), rows.target.std() or 1.0) if is_regression else (0, 1)
    classes: dict[str, Any] = {} if is_regression else {"classes": np.unique(rows.target)}
    rng = np.random.default_rng(job.seed)
    curve, best, best_loss, best_round = [], network, np.inf, 0
    for n_rounds in range(1, min(job.rounds or network.max_iter, network.max_iter) + 1):
        part = rows.take(rng.permutation(len(rows))[:_ROWS_A_ROUND])
        network.partial_fit(part.matrix, (part.target - centre) / spread, part.weights, **classes)
        if stopping is None:
            best_round = n_rounds
        else:
            if is_regression:
                predicted = network.predict(stopping.matrix) * spread + centre
                loss = mean_squared_error(
                    stopping.target, predicted, sample_weight=stopping.weights
                )
            else:
                scores, weights = network.predict_proba(stopping.matrix), stopping.weights
                loss = log_loss(
                    stopping.target, scores, sample_weight=weights, labels=network.classes_
                )
            curve.append((n_rounds, float(loss)))
            if loss < best_loss:
                best, best_loss, best_round = copy.deepcopy(network), loss, n_rounds
        if n_rounds > best_round + network.n_iter_no_change or time.monotonic() > job.deadline:
            break
    # The last layer takes over the target's scale.
    best.coefs_[-1] = best.coefs_[-1] * spread
    best.intercepts_[-1] = best.intercepts_[-1] * spread + centre
    return Fitted(best, best_round, curve)
