"""AdaBoost of any estimator: a weighted vote of labels, or a weighted median of values."""

from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor

from ensemblist.arrays import Floats, Matrix
from ensemblist.graph.node import Node
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.trees import Trees
from ensemblist.graph.steps.votes import Median, Vote
from ensemblist_training.compilers.compiled import (
    Compiled,
    MemberCompiler,
    probabilities,
    rescaled,
)
from ensemblist_training.compilers.estimators import compiles, members_on
from ensemblist_training.compilers.scikit.trees import are_trees, neutral_tree


@compiles(AdaBoostClassifier, AdaBoostRegressor)
def _compile(estimator: Any, features: Node) -> Compiled:
    members, weights = estimator.estimators_, _weights(estimator)
    if not are_trees(members):
        return compile_adaboost(estimator, members_on(features))
    if isinstance(estimator, AdaBoostRegressor):
        trees = [neutral_tree(member, first_output=i) for i, member in enumerate(members)]
        return Compiled(Median(weights)(Trees.of(trees, np.zeros(len(trees)))(features)))
    worth = _worth_of_a_vote(estimator.n_classes_) / weights.sum()
    trees = [
        neutral_tree(member, weight * worth[member.tree_.value[:, 0].argmax(axis=1)])
        for member, weight in zip(members, weights, strict=True)
    ]
    return _from_margins(Trees.of(trees, np.zeros(worth.shape[1]))(features))


def compile_adaboost(estimator: Any, compile_member: MemberCompiler) -> Compiled:
    members = [compile_member(member, None) for member in estimator.estimators_]
    if isinstance(estimator, AdaBoostRegressor):
        median = Median(_weights(estimator))(*(member.scores for member in members))
        return Compiled(median, tolerance=max(member.tolerance for member in members))
    worth = _worth_of_a_vote(estimator.n_classes_)
    shares = Vote(_weights(estimator), len(worth))(*(member.predicted for member in members))
    return _from_margins(Dense(worth, np.zeros(worth.shape[1]))(shares))


def _weights(estimator: Any) -> Floats:
    # Boosting can stop before it has used all of them.
    return np.asarray(estimator.estimator_weights_[: len(estimator.estimators_)])


def _worth_of_a_vote(n_classes: int) -> Matrix:
    """What a vote for each class adds to the margins, under SAMME."""
    if n_classes == 2:
        return np.array([[-2.0], [2.0]])
    return np.where(np.eye(n_classes), 1.0, -1 / (n_classes - 1))


def _from_margins(margins: Node) -> Compiled:
    log_odds = margins if margins.width == 1 else rescaled(margins, 1 / (margins.width - 1))
    return Compiled(probabilities(log_odds), margins=margins)
