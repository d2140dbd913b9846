"""Linear models, and the constant ones."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn import dummy, linear_model, svm

from ensemblist.arrays import Matrix
from ensemblist.graph.node import Node
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.links import Link
from ensemblist.graph.steps.shares import Interpolate, Normalize
from ensemblist.graph.steps.votes import ArgMax, Exceeds
from ensemblist_training.compilers.compiled import (
    Compiled,
    probabilities,
    refusal,
    with_complement,
)
from ensemblist_training.compilers.estimators import compiles


@compiles(
    linear_model.ARDRegression,
    linear_model.BayesianRidge,
    linear_model.ElasticNet,
    linear_model.ElasticNetCV,
    linear_model.HuberRegressor,
    linear_model.Lars,
    linear_model.Lasso,
    linear_model.LassoCV,
    linear_model.LassoLars,
    linear_model.LinearRegression,
    linear_model.QuantileRegressor,
    linear_model.Ridge,
    linear_model.RidgeCV,
    linear_model.SGDRegressor,
    svm.LinearSVR,
)
def _compile_regression(estimator: Any, features: Node) -> Compiled:
    if (values := _linear(estimator, features)).width > 1:
        raise refusal(estimator, "several targets", "Fit one model for each target.")
    return Compiled(values)


@compiles(linear_model.GammaRegressor, linear_model.PoissonRegressor, linear_model.TweedieRegressor)
def _compile_generalised(estimator: Any, features: Node) -> Compiled:
    raw = _linear(estimator, features)
    is_logged = type(estimator._base_loss.link).__name__ == "LogLink"
    return Compiled(Link("exp")(raw) if is_logged else raw)


@compiles(linear_model.LogisticRegression, linear_model.LogisticRegressionCV)
def _compile_logistic(estimator: Any, features: Node) -> Compiled:
    margins = _linear(estimator, features)
    return Compiled(probabilities(margins), margins=margins)


@compiles(
    linear_model.Perceptron,
    linear_model.RidgeClassifier,
    linear_model.RidgeClassifierCV,
    linear_model.SGDClassifier,
    svm.LinearSVC,
)
def _compile_one_against_rest(estimator: Any, features: Node) -> Compiled:
    margins = _linear(estimator, features)
    is_binary = margins.width == 1
    labels = Exceeds(0.0)(margins) if is_binary else ArgMax()(margins)
    if not hasattr(estimator, "predict_proba"):
        return Compiled.of_labels(labels, len(estimator.classes_), margins)
    if estimator.loss == "log_loss":
        shares = Link("sigmoid")(margins)
    else:
        knots, values = np.array([-1.0, 1.0]), np.array([0.0, 1.0])
        shares = Interpolate.of([knots] * margins.width, [values] * margins.width)(margins)
    if is_binary:
        return Compiled(with_complement(shares), margins=margins)
    # Several shares can reach 0 or 1 together, and then only the margins tell the classes apart.
    return Compiled(Normalize()(shares), labels, margins)


@compiles(dummy.DummyClassifier, dummy.DummyRegressor)
def _compile_constant(estimator: Any, features: Node) -> Compiled:
    if estimator.strategy in ("stratified", "uniform"):
        raise refusal(estimator, "random answers", "Use the strategy 'prior'.")
    answer = getattr(estimator, "predict_proba", estimator.predict)
    constant = np.ravel(answer(np.zeros((1, features.width))))
    return Compiled(Dense(np.zeros((features.width, len(constant))), constant)(features))


def dense_array(array: Any) -> Matrix:
    """An estimator that was fitted on sparse rows can have sparse attributes."""
    return np.asarray(array.toarray() if sparse.issparse(array) else array, np.float64)


def _linear(estimator: Any, features: Node) -> Node:
    weights = np.atleast_2d(dense_array(estimator.coef_)).T
    return Dense(weights, np.zeros(weights.shape[1]) + estimator.intercept_)(features)
