"""Bagging of any estimator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.ensemble import BaggingClassifier, BaggingRegressor

from ensemblist.graph.node import Node
from ensemblist_training.compilers.compiled import Compiled, MemberCompiler, among_classes, mean
from ensemblist_training.compilers.estimators import compiles, members_on
from ensemblist_training.compilers.scikit.trees import are_trees, mean_of_trees


@compiles(BaggingClassifier, BaggingRegressor)
def _compile(estimator: Any, features: Node) -> Compiled:
    members = estimator.estimators_
    n_classes = getattr(estimator, "n_classes_", 1)
    if are_trees(members) and all(member.tree_.max_n_classes == n_classes for member in members):
        return Compiled(mean_of_trees(members, features, estimator.estimators_features_))
    return compile_bagging(estimator, members_on(features))


def compile_bagging(estimator: Any, compile_member: MemberCompiler) -> Compiled:
    members = list(map(compile_member, estimator.estimators_, estimator.estimators_features_))
    if isinstance(estimator, BaggingRegressor):
        return averaged(members)
    members = [
        replace(
            compiled,
            scores=among_classes(
                compiled.scores, np.asarray(member.classes_, np.int64), estimator.n_classes_
            ),
        )
        for compiled, member in zip(members, estimator.estimators_, strict=True)
    ]
    margins = [member.margins for member in members if member.margins]
    # Members that saw different classes have margins that the library cannot add up either.
    has_margins = len({node.width for node in margins}) == 1 and len(margins) == len(members)
    return replace(averaged(members), margins=mean(margins) if has_margins else None)


def averaged(members: Sequence[Compiled]) -> Compiled:
    tolerance = max(member.tolerance for member in members)
    return Compiled(mean([member.scores for member in members]), tolerance=tolerance)
