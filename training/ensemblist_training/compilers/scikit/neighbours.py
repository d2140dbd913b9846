"""Nearest neighbours."""

from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from ensemblist.graph.node import Node
from ensemblist.graph.steps.neighbours import Neighbours
from ensemblist_training.compilers.compiled import (
    DOUBLE_PRECISION,
    SINGLE_PRECISION,
    Compiled,
    refusal,
)
from ensemblist_training.compilers.estimators import compiles
from ensemblist_training.compilers.scikit.linear import dense_array

_EUCLIDEAN = ("euclidean", "l2")
_MANHATTAN = ("manhattan", "cityblock", "l1")


@compiles(KNeighborsClassifier, KNeighborsRegressor)
def _compile(estimator: Any, features: Node) -> Compiled:
    if (metric := estimator.effective_metric_) not in (*_EUCLIDEAN, *_MANHATTAN):
        raise refusal(estimator, f"the metric {metric!r}", "Use euclidean or manhattan.")
    if callable(estimator.weights):
        raise refusal(estimator, "a function for weights", "Use 'uniform' or 'distance'.")
    if estimator._y.size > len(estimator._y):
        raise refusal(estimator, "several targets", "Fit one model for each target.")
    values, answer_idx = np.unique(estimator._y.ravel(), return_inverse=True)
    is_classifier = isinstance(estimator, KNeighborsClassifier)
    step = Neighbours(
        points=dense_array(estimator._fit_X),
        answer_idx=answer_idx.astype(np.int32),
        answers=np.eye(len(values)) if is_classifier else values[:, None],
        k=int(estimator.n_neighbors),
        manhattan=metric in _MANHATTAN,
        by_distance=estimator.weights == "distance",
    )
    # The library's distances come from an expanded square, which loses half of the digits.
    is_rough = step.by_distance or values.dtype == np.float32
    return Compiled(step(features), tolerance=SINGLE_PRECISION if is_rough else DOUBLE_PRECISION)
