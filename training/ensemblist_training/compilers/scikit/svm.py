"""Support vector machines with a kernel."""

from typing import Any

import numpy as np
from sklearn import svm

from ensemblist.graph.node import Node
from ensemblist.graph.steps.columns import Select
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.links import Link
from ensemblist.graph.steps.scaling import Standardize
from ensemblist.graph.steps.support_vectors import Couple, Duels, KernelSum
from ensemblist.graph.steps.votes import ArgMax
from ensemblist_training.compilers.compiled import Compiled, mean, refusal, rescaled
from ensemblist_training.compilers.estimators import compiles
from ensemblist_training.compilers.scikit.linear import dense_array


@compiles(svm.SVR, svm.NuSVR)
def _compile_regression(estimator: Any, features: Node) -> Compiled:
    return Compiled(_pair_margins(estimator, features))


@compiles(svm.SVC, svm.NuSVC)
def _compile_classifier(estimator: Any, features: Node) -> Compiled:
    n_classes = len(estimator.classes_)
    pairs = _pair_margins(estimator, features)
    labels = ArgMax()(Duels(n_classes, bool(estimator.break_ties))(pairs))
    if n_classes == 2:
        margins = rescaled(pairs, -1.0)
    elif estimator.decision_function_shape == "ovr":
        margins = Duels(n_classes, breaks_ties=True)(pairs)
    else:
        margins = pairs
    if not hasattr(estimator, "predict_proba"):
        return Compiled.of_labels(labels, n_classes, margins)
    first_wins = Link("sigmoid")(rescaled(pairs, -estimator._probA, -estimator._probB))
    return Compiled(Couple(n_classes)(first_wins), labels, margins)


def _pair_margins(estimator: Any, features: Node) -> Node:
    """With libsvm's signs: positive where the first of a pair wins. A regression has one column."""
    if estimator.kernel not in ("linear", "poly", "rbf", "sigmoid"):
        raise refusal(estimator, "a kernel of its own", "Use linear, poly, rbf or sigmoid.")
    points = dense_array(estimator.support_vectors_)
    coefficients = dense_array(estimator._dual_coef_).T
    intercepts = estimator._intercept_
    if len(intercepts) == 1 and (estimator.kernel == "linear" or len(points) == 0):
        return Dense(points.T @ coefficients, intercepts)(features)
    if estimator.kernel == "linear":
        return Dense(dense_array(estimator.coef_).T, intercepts)(features)

    function = (
        estimator.kernel,
        float(estimator._gamma),
        float(estimator.coef0),
        int(estimator.degree),
    )
    if len(intercepts) == 1:
        sums = KernelSum(points, coefficients, np.array([0, len(points)]), *function)(features)
    else:
        # A class's points have one coefficient against each other class. A pair adds the sums of
        # its two classes, here as the mean of their doubles.
        offsets = np.cumsum([0, *estimator.n_support_])
        sums = KernelSum(points, 2 * coefficients, offsets, *function)(features)
        n_others = coefficients.shape[1]
        i, j = np.triu_indices(n_others + 1, 1)
        sums = mean([Select(i * n_others + j - 1)(sums), Select(j * n_others + i)(sums)])
    return Standardize(-intercepts, np.ones(len(intercepts)))(sums)
