"""Decision trees and forests."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import ensemble, tree

from ensemblist.arrays import Indices, Matrix
from ensemblist.graph.node import Node
from ensemblist.graph.steps.scaling import Standardize
from ensemblist.graph.steps.trees import LEAF, Tree, Trees
from ensemblist_training.compilers.compiled import Compiled, refusal
from ensemblist_training.compilers.estimators import compiles
from ensemblist_training.compilers.thresholds import before_rounding

_TREES = (
    tree.DecisionTreeClassifier,
    tree.DecisionTreeRegressor,
    tree.ExtraTreeClassifier,
    tree.ExtraTreeRegressor,
)


@compiles(*_TREES)
def _compile_tree(estimator: Any, features: Node) -> Compiled:
    return Compiled(_sum_of_trees([neutral_tree(estimator)])(features))


@compiles(
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
def _compile_forest(estimator: Any, features: Node) -> Compiled:
    return Compiled(mean_of_trees(estimator.estimators_, features))


def are_trees(members: Sequence[Any]) -> bool:
    return all(type(member) in _TREES for member in members)


def neutral_tree(member: Any, values: Matrix | None = None, first_output: int = 0) -> Tree:
    """A fitted tree, with its own values at the nodes unless others are given."""
    if member.n_outputs_ > 1:
        raise refusal(member, "several targets", "Fit one model for each target.")
    # From scikit-learn 1.10, a tree can split on sets of categories.
    if getattr(member, "is_categorical_", None) is not None:
        raise refusal(member, "categorical_features", "Refit it with an encoder before it.")
    nodes = member.tree_
    return Tree(
        feature=np.maximum(nodes.feature, LEAF),
        threshold=before_rounding(nodes.threshold),
        left=nodes.children_left,
        right=nodes.children_right,
        missing_left=nodes.missing_go_to_left,
        cover=nodes.weighted_n_node_samples,
        values=nodes.value[:, 0] if values is None else values,
        first_output=first_output,
    )


def mean_of_trees(members: Sequence[Any], features: Node, columns: Sequence[Indices] = ()) -> Node:
    """Trees with the same classes, each fitted on its own `columns` of the input if given."""
    trees = [neutral_tree(member) for member in members]
    for i, chosen in enumerate(columns):
        feature = trees[i].feature
        trees[i] = replace(trees[i], feature=np.where(feature == LEAF, LEAF, chosen[feature]))
    step = _sum_of_trees(trees)
    # Dividing last, as the library does, keeps ties and round shares such as 0.3 exact.
    return Standardize(step.base, np.full(len(step.base), len(trees)))(step(features))


def _sum_of_trees(trees: list[Tree]) -> Trees:
    step = Trees.of(trees, np.zeros(trees[0].values.shape[1]))
    return _share_pure_leaves(step) if len(step.base) > 1 else step


def _share_pure_leaves(trees: Trees) -> Trees:
    """Most leaves of a deep forest hold a single class, and one row of values serves them all."""
    values = trees.leaf_values
    likeliest = values.argmax(axis=1)
    row_idx = np.arange(len(values))
    is_pure = values[row_idx, likeliest] == 1
    kinds = np.where(is_pure, likeliest, values.shape[1] + row_idx)
    _, kept, new_idx = np.unique(kinds, return_index=True, return_inverse=True)
    left = trees.left.copy()
    is_leaf = trees.feature == LEAF
    left[is_leaf] = new_idx[left[is_leaf]]
    return replace(trees, left=left, leaf_values=values[kept])
