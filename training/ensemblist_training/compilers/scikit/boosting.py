"""Gradient boosting over ordinary trees."""

from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

from ensemblist.graph.node import Node
from ensemblist.graph.steps.trees import Trees
from ensemblist.graph.steps.votes import Exceeds
from ensemblist_training.compilers.compiled import Compiled, probabilities, refusal, rescaled
from ensemblist_training.compilers.estimators import compiles
from ensemblist_training.compilers.scikit.trees import neutral_tree

_JUST_BELOW_ZERO = float(np.nextafter(0, -1))


@compiles(GradientBoostingClassifier, GradientBoostingRegressor)
def _compile(estimator: Any, features: Node) -> Compiled:
    if not isinstance(estimator.init_, str | DummyClassifier | DummyRegressor):
        raise refusal(estimator, "an estimator as its init", "Refit it with init=None.")
    trees = [
        neutral_tree(member, estimator.learning_rate * member.tree_.value[:, 0], class_idx)
        for (_, class_idx), member in np.ndenumerate(estimator.estimators_)
    ]
    base = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_), np.float32))[0]
    raw = Trees.of(trees, base)(features)
    if isinstance(estimator, GradientBoostingRegressor):
        return Compiled(raw)
    log_odds = rescaled(raw, 2.0) if estimator.loss == "exponential" else raw
    # Unlike the other boosters, it gives a margin of exactly zero to the second class.
    labels = Exceeds(_JUST_BELOW_ZERO)(raw) if raw.width == 1 else None
    return Compiled(probabilities(log_odds), labels, raw)
