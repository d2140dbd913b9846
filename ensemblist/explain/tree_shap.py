"""Exact path-dependent TreeSHAP, by quadrature (arXiv 2605.04497).

Let each feature be known with probability t. An edge then multiplies the chance of reaching its
child by its share of the cover, and its feature's edges together by `1 + (gain - 1) t`. The gain
is what knowing the feature does: 0 if the row leaves the path, else one over the product of that
feature's shares. A Shapley value is the integral over t of what knowing a feature adds. That is a
polynomial, which n Gauss-Legendre points integrate exactly for 2n distinct features on a path.
"""

import numpy as np

from ensemblist.arrays import Flags, Floats, Indices, Matrix
from ensemblist.graph.jit import inlined, kernel
from ensemblist.graph.steps.trees import LEAF, NUMERIC, Trees

# Oblivious trees have leaves that no row reached, and a share of 0 has no gain.
_LEAST_COVER = 1e-30


class TreeShap:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        n_nodes = len(trees.feature)
        self._bounds = np.append(trees.roots, n_nodes).astype(np.int32)
        self._sizes = np.diff(self._bounds)
        parent, n_distinct, self._earlier = np.zeros((3, n_nodes), np.int32)
        self._share, reach = np.ones(n_nodes), np.ones(n_nodes)
        _trace_paths(
            self._bounds, trees.feature, trees.left, trees.right,
            np.fmax(trees.cover, _LEAST_COVER), parent, n_distinct, self._earlier, self._share,
            reach,
        )  # fmt: skip
        self._n_points = (np.maximum.reduceat(n_distinct, trees.roots) + 1) // 2
        self._points, self._point_weights = _quadrature_rules(self._n_points.max())

        leaves = np.flatnonzero(trees.feature == LEAF)
        outputs = np.repeat(trees.first_output, self._sizes)[leaves]
        self.expected = trees.base.copy()
        """Each output's mean over the training rows."""
        for k, values in enumerate(trees.leaf_values.T):
            weighted = values[trees.left[leaves]] * reach[leaves]
            self.expected += np.bincount(outputs + k, weighted, len(self.expected))

    def work(self, weights: Floats) -> int:
        """The steps of the inner loop that one row with these weights takes."""
        outputs = self._trees.first_output[:, None] + np.arange(self._trees.leaf_values.shape[1])
        return int((self._sizes * self._n_points)[weights[outputs].any(axis=1)].sum())

    def values(self, features: Matrix, weights: Matrix) -> Matrix:
        """(n_rows, n_features): Shapley values of the outputs' sum under each row's `weights`."""
        trees, most_nodes = self._trees, self._sizes.max()
        taken, gain = np.empty(most_nodes, np.int32), np.ones(most_nodes)
        inverse, mass = np.ones((2, most_nodes, self._points.shape[1]))
        out = np.zeros(features.shape)
        _add_shapley_values(
            features, weights, self._bounds, trees.first_output, trees.feature, trees.threshold,
            trees.left, trees.right, trees.missing_left, trees.category_set, trees.set_offsets,
            trees.categories, trees.leaf_values, self._earlier, self._share, self._n_points,
            self._points, self._point_weights, taken, gain, inverse, mass, out,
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
    out_parent: Indices, out_n_distinct: Indices, out_earlier: Indices, out_share: Floats,
    out_reach: Floats,
) -> None:  # fmt: skip
    """Describe the path to each node.

    A split's `earlier` is the nearest node on its path that its feature led to, counted from the
    root, or 0. A node's `share` is of its parent's cover, and its `reach` of the root's.
    """
    for tree in range(len(bounds) - 1):
        root = bounds[tree]
        for node in range(root, bounds[tree + 1]):
            if feature[node] == LEAF:
                continue
            above = node
            while above > root and feature[out_parent[above]] != feature[node]:
                above = out_parent[above]
            out_earlier[node] = max(above - root, 0)
            for child in (left[node], right[node]):
                out_parent[child] = node
                out_share[child] = cover[child] / (cover[left[node]] + cover[right[node]])
                out_reach[child] = out_reach[node] * out_share[child]
                out_n_distinct[child] = out_n_distinct[node] + (above == root)


@inlined
def _is_among(x: float, codes: Indices, start: int, stop: int) -> bool:
    found = False
    for i in range(start, stop):
        found |= codes[i] == np.trunc(x)
    return found


@inlined
def _any_weight(weights: Matrix, row: int, start: int, stop: int) -> bool:
    found = False
    for k in range(start, stop):
        found |= weights[row, k] != 0
    return found


@kernel
def _add_shapley_values(  # noqa: C901
    X: Matrix, weights: Matrix, bounds: Indices, first_output: Indices, feature: Indices,
    threshold: Floats, left: Indices, right: Indices, missing_left: Flags, category_set: Indices,
    set_offsets: Indices, categories: Indices, leaf_values: Matrix, earlier: Indices,
    share: Floats, n_points: Indices, points: Matrix, point_weights: Matrix, out_taken: Indices,
    out_gain: Floats, out_inverse: Matrix, out_mass: Matrix, out: Matrix,
) -> None:  # fmt: skip
    """One pass down each tree and one back up, in scratch arrays indexed from the tree's root.

    At each point, `inverse` is one over the factor of the feature that led to a node. `mass` is the
    chance of reaching the node, which the way up turns into the expected value of its leaves.
    """
    taken, gain, inverse, mass = out_taken, out_gain, out_inverse, out_mass
    n_values = leaf_values.shape[1]
    for tree in range(len(n_points)):
        root, n, first = bounds[tree], n_points[tree], first_output[tree]
        n_nodes = bounds[tree + 1] - root
        for row in range(len(X)):
            if not _any_weight(weights, row, first, first + n_values):
                continue
            for p in range(n):
                mass[0, p] = 1.0
            for i in range(n_nodes):
                node = root + i
                if feature[node] == LEAF:
                    value = 0.0
                    for k in range(n_values):
                        value += leaf_values[left[node], k] * weights[row, first + k]
                    for p in range(n):
                        mass[i, p] *= value
                    continue
                x, s = X[row, feature[node]], category_set[node]
                if np.isnan(x):
                    goes_left = missing_left[node]
                elif s == NUMERIC:
                    goes_left = x <= threshold[node]
                else:
                    goes_left = _is_among(x, categories, set_offsets[s], set_offsets[s + 1])
                on = taken[i] = (left[node] if goes_left else right[node]) - root
                off, before = left[node] + right[node] - 2 * root - on, earlier[node]
                on_share, off_share = share[root + on], share[root + off]
                on_gain = gain[before] / on_share
                gain[on], gain[off] = on_gain, 0.0
                for p in range(n):
                    t, without = points[n, p], mass[i, p] * inverse[before, p]
                    on_factor, off_factor = 1.0 + (on_gain - 1.0) * t, 1.0 - t
                    inverse[on, p], inverse[off, p] = 1.0 / on_factor, 1.0 / off_factor
                    mass[on, p] = without * on_share * on_factor
                    mass[off, p] = without * off_share * off_factor
            for i in range(n_nodes - 1, -1, -1):
                node, on = root + i, taken[i]
                if feature[node] == LEAF:
                    continue
                off, before = left[node] + right[node] - 2 * root - on, earlier[node]
                added = 0.0
                for p in range(n):
                    mass[i, p] = mass[on, p] + mass[off, p]
                    # The earlier edge is credited with these leaves too, so that is taken back.
                    added += point_weights[n, p] * (
                        mass[on, p] * (gain[on] - 1.0) * inverse[on, p]
                        - mass[off, p] * inverse[off, p]
                        - mass[i, p] * (gain[before] - 1.0) * inverse[before, p]
                    )
                out[row, feature[node]] += added
