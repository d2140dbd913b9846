from itertools import combinations
from math import comb

import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier

from ensemblist.explain.tree_shap import TreeShap
from ensemblist.graph.node import Node, in_order
from ensemblist.graph.steps.trees import LEAF, Tree, Trees
from ensemblist_training.compilers.estimators import compile_estimator


def trees_of(estimator, width):
    nodes = in_order([compile_estimator(estimator, Node.input(width)).scores])
    (trees,) = [node.step for node in nodes if isinstance(node.step, Trees)]
    return trees


def only_output(k, trees, n_rows):
    return np.eye(len(trees.base))[np.full(n_rows, k)]


def by_definition(trees, row, k):
    """Shapley values from every subset of features, for numeric splits."""

    def expected(node, known):
        if trees.feature[node] == LEAF:
            return trees.leaf_values[trees.left[node], k]
        children = [trees.left[node], trees.right[node]]
        if trees.feature[node] in known:
            return expected(children[int(row[trees.feature[node]] > trees.threshold[node])], known)
        covers = trees.cover[children]
        values = [expected(child, known) for child in children]
        return np.average(values, weights=covers if covers.any() else None)

    n, values = len(row), np.zeros(len(row))
    subsets = [frozenset(it) for size in range(n + 1) for it in combinations(range(n), size)]
    worth = {known: sum(expected(root, known) for root in trees.roots) for known in subsets}
    for known in subsets:
        for feature in set(range(n)) - known:
            values[feature] += (
                (worth[known | {feature}] - worth[known]) / n / comb(n - 1, len(known))
            )
    return values


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_values_equal_lightgbms_with_gaps_categories_and_long_paths(n_classes):
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 20))
    X[:, 0] = random.integers(12, size=len(X))
    y = X[:, 0] % 3 + X[:, 1] * X[:, 2] + np.exp(X[:, 3:]).sum(axis=1) / 5
    X[random.random(X.shape) < 0.05] = np.nan
    kind = lightgbm.LGBMClassifier if n_classes else lightgbm.LGBMRegressor
    fitted = kind(n_estimators=4, num_leaves=150, min_child_samples=2, verbose=-1, n_jobs=1)
    fitted.fit(X, y.astype(int) % n_classes if n_classes else y, categorical_feature=[0])
    trees, rows = trees_of(fitted, 20), X[:30]
    theirs = fitted.booster_.predict(rows, pred_contrib=True).reshape(len(rows), -1, 21)
    shap = TreeShap(trees)
    for k in range(len(trees.base)):
        ours = shap.values(rows, only_output(k, trees, len(rows)))
        assert_allclose(ours, theirs[:, k, :-1], atol=1e-9)
        assert shap.expected[k] == pytest.approx(theirs[0, k, -1])


def test_each_row_of_a_forest_can_have_its_own_class_explained():
    X = np.random.default_rng(1).normal(size=(200, 4))
    y = (X[:, 0] > 0).astype(int) + (X[:, 1] * X[:, 2] > 0)
    trees = trees_of(RandomForestClassifier(2, random_state=0).fit(X, y), 4)
    values = TreeShap(trees).values(X[:3], np.eye(3))
    assert_allclose(values, [by_definition(trees, X[k], k) for k in range(3)], atol=1e-12)


def test_leaves_that_no_training_row_reached_are_explained_too():
    nodes = np.arange(7)
    tree = Tree(
        feature=np.array([0, 1, 1, LEAF, LEAF, LEAF, LEAF]),
        threshold=np.zeros(7),
        left=2 * nodes + 1,
        right=2 * nodes + 2,
        missing_left=np.zeros(7, bool),
        cover=np.array([10.0, 10, 0, 7, 3, 0, 0]),
        values=nodes[:, None] ** 2.0,
    )
    trees = Trees.of([tree], np.zeros(1))
    rows = np.array([[-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]])
    values = TreeShap(trees).values(rows, np.ones((3, 1)))
    assert_allclose(values, [by_definition(trees, row, 0) for row in rows], atol=1e-12)
