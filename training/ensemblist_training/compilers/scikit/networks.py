"""Multi-layer perceptrons."""

from typing import Any

from sklearn.neural_network import MLPClassifier, MLPRegressor

from ensemblist.graph.node import Node
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.links import Link
from ensemblist_training.compilers.compiled import Compiled, probabilities, refusal
from ensemblist_training.compilers.estimators import compiles


@compiles(MLPClassifier, MLPRegressor)
def _compile(estimator: Any, features: Node) -> Compiled:
    if estimator.n_outputs_ > 1 and estimator.out_activation_ != "softmax":
        raise refusal(estimator, "several targets", "Fit one model for each target.")
    *hidden, last = map(Dense, estimator.coefs_, estimator.intercepts_)
    for layer in hidden:
        features = _activated(layer(features), estimator.activation)
    if isinstance(estimator, MLPClassifier):
        return Compiled(probabilities(last(features)))
    return Compiled(_activated(last(features), estimator.out_activation_))


def _activated(node: Node, function: str) -> Node:
    if function == "identity":
        return node
    return Link("sigmoid" if function == "logistic" else function)(node)
