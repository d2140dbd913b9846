"""Exact path-dependent TreeSHAP, by quadrature (arXiv 2605.04497).

Let each feature be known with probability t. An edge then multiplies the chance of reaching its
child by its share of the cover, and its feature's edges together by `1 + (gain - 1) t`. The gain
is what knowing the feature does: 0 if the row leaves the path, else one over the product of that
feature's shares. A Shapley value is the integral over t of what knowing a feature adds. That is a
polynomial, which n Gauss-Legendre points integrate exactly for 2n distinct features on a path.
"""

import numpy as np

from ensemblist.arrays import Flags, Floats, Indices, Matrix
from ensemblist.graph.jit import kernel
from ensemblist.graph.steps.trees import LEAF, NUMERIC, Trees

# Oblivious trees have leaves that no row reached, and a share of 0 has no gain.
_LEAST_COVER = 1e-30


class TreeShap:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        n_nodes = len(trees.feature)
        self._bounds = np.append(trees.roots, n_nodes).astype(np.int32)
        self._earlier = np.zeros(n_nodes, np.int32)
        self._share, reach = np.ones((2, n_nodes))
        self._n_points = _trace_paths(
            self._bounds, trees.feature, trees.left, trees.right,
            np.fmax(trees.cover, _LEAST_COVER), self._earlier, self._share, reach,
        )  # fmt: skip
        self._points, self._point_weights = _quadrature_rules(self._n_points.max())

        leaves = np.flatnonzero(trees.feature == LEAF)
        outputs = np.repeat(trees.first_output, np.diff(self._bounds))[leaves]
        self.expected = trees.base.copy()
        """Each output's mean over the training rows."""
        for k, values in enumerate(trees.leaf_values.T):
            weighted = values[trees.left[leaves]] * reach[leaves]
            self.expected += np.bincount(outputs + k, weighted, len(self.expected))

    def work(self, weights: Floats) -> int:
        """The steps of the inner loop that one row with these weights takes."""
        n_values = self._trees.leaf_values.shape[1]
        counts = weights[self._trees.first_output[:, None] + np.arange(n_values)].any(axis=1)
        return int((np.diff(self._bounds) * self._n_points)[counts].sum())

    def values(self, features: Matrix, weights: Matrix) -> Matrix:
        """(n_rows, n_features): Shapley values of the outputs' sum under each row's `weights`."""
        trees = self._trees
        out = np.zeros(features.shape)
        _add_shapley_values(
            features, weights, self._bounds,
            trees.first_output, trees.feature, trees.threshold, trees.left, trees.right,
            trees.missing_left, trees.category_set, trees.set_offsets, trees.categories,
            trees.leaf_values, self._earlier, self._share, self._n_points, self._points,
            self._point_weights, out,
        )  # fmt: skip
        return out


def _quadrature_rules(most_points: int) -> tuple[Matrix, Matrix]:
    """Row n of each table holds the n points on [0, 1], and their weights."""
    points, weights = np.zeros((2, most_points + 1, most_points))
    for n in range(1, most_points + 1):
        x, w = np.polynomial.legendre.leggauss(n)
        points[n, :n], weights[n, :n] = (x + 1) / 2, w / 2
    return points, weights


@kernel
def _trace_paths(
    bounds: Indices, feature: Indices, left: Indices, right: Indices, cover: Floats,
    out_earlier: Indices, out_share: Floats, out_reach: Floats,
) -> Indices:  # fmt: skip
    """Describe each node's path, and return the number of points that each tree needs.

    A split's `earlier` is the nearest node on its path that its feature led to, counted from the
    root, or 0. A node's `share` is of its parent's cover, and its `reach` of the root's.
    """
    n_points = np.ones(len(bounds) - 1, np.int32)
    parent = np.zeros(len(feature), np.int32)
    n_distinct = np.zeros(len(feature), np.int32)
    for tree in range(len(n_points)):
        root = bounds[tree]
        for node in range(root, bounds[tree + 1]):
            if feature[node] == LEAF:
                n_points[tree] = max(n_points[tree], (n_distinct[node] + 1) // 2)
                continue
            above = node
            while above > root and feature[parent[above]] != feature[node]:
                above = parent[above]
            out_earlier[node] = max(above - root, 0)
            for child in (left[node], right[node]):
                parent[child] = node
                out_share[child] = cover[child] / (cover[left[node]] + cover[right[node]])
                out_reach[child] = out_reach[node] * out_share[child]
                n_distinct[child] = n_distinct[node] + (above == root)
    return n_points


@kernel
def _add_shapley_values(  # noqa: C901
    X: Matrix, weights: Matrix, bounds: Indices, first_output: Indices, feature: Indices,
    threshold: Floats, left: Indices, right: Indices, missing_left: Flags, category_set: Indices,
    set_offsets: Indices, categories: Indices, leaf_values: Matrix, earlier: Indices,
    share: Floats, n_points: Indices, points: Matrix, point_weights: Matrix, out: Matrix,
) -> None:  # fmt: skip
    most_nodes = np.diff(bounds).max()
    taken = np.zeros(most_nodes, np.int32)
    gain = np.ones(most_nodes)
    # For each node and point: one over the factor of the feature that led to it, and the chance
    # of reaching it, which the way back up turns into the expected value of the leaves below.
    inverse = np.ones((most_nodes, points.shape[1]))
    mass = np.ones((most_nodes, points.shape[1]))
    n_values = leaf_values.shape[1]
    for tree in range(len(n_points)):
        root, n, first = bounds[tree], n_points[tree], first_output[tree]
        t, w, off_inverse = points[n], point_weights[n], 1.0 / (1.0 - points[n])
        is_leaf = feature[root : bounds[tree + 1]] == LEAF
        splits, leaves = np.flatnonzero(~is_leaf), np.flatnonzero(is_leaf)
        for row in range(len(X)):
            if not weights[row, first : first + n_values].any():
                continue
            mass[0] = 1.0
            for i in splits:
                node = root + i
                x, codes = X[row, feature[node]], category_set[node]
                if np.isnan(x):
                    goes_left = missing_left[node]
                elif codes == NUMERIC:
                    goes_left = x <= threshold[node]
                else:
                    goes_left = (
                        np.trunc(x) in categories[set_offsets[codes] : set_offsets[codes + 1]]
                    )
                on = taken[i] = (left[node] if goes_left else right[node]) - root
                off, before = left[node] + right[node] - 2 * root - on, earlier[node]
                on_share, off_share = share[root + on], share[root + off]
                on_gain = gain[before] / on_share
                gain[on], gain[off] = on_gain, 0.0
                for p in range(n):
                    without = mass[i, p] * inverse[before, p]
                    factor = 1.0 + (on_gain - 1.0) * t[p]
                    inverse[on, p], inverse[off, p] = 1.0 / factor, off_inverse[p]
                    mass[on, p] = without * on_share * factor
                    mass[off, p] = without * off_share * (1.0 - t[p])
            for i in leaves:
                value = 0.0
                for k in range(n_values):
                    value += leaf_values[left[root + i], k] * weights[row, first + k]
                for p in range(n):
                    mass[i, p] *= value
            for i in splits[::-1]:
                node, on = root + i, taken[i]
                off, before = left[node] + right[node] - 2 * root - on, earlier[node]
                added = 0.0
                for p in range(n):
                    mass[i, p] = mass[on, p] + mass[off, p]
                    # The earlier edge is credited with these leaves too, so that is taken back.
                    added += w[p] * (
                        mass[on, p] * (gain[on] - 1.0) * inverse[on, p]
                        - mass[off, p] * inverse[off, p]
                        - mass[i, p] * (gain[before] - 1.0) * inverse[before, p]
                    )
                out[row, feature[node]] += added
