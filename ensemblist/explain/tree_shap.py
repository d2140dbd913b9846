"""Exact path-dependent TreeSHAP, by quadrature (arXiv 2605.04497).

Let each feature be known with probability t. An edge then multiplies the chance of reaching its
child by its share of the cover, and its feature's edges together by `1 + (gain - 1) t`. The gain
is what knowing the feature does: 0 if the row leaves the path, else one over the product of that
feature's shares. A Shapley value is the integral over t of what knowing a feature adds. That is a
polynomial, which n Gauss-Legendre points integrate exactly for 2n distinct features on a path.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ensemblist.arrays import Flags, Floats, Indices, Layout, Matrix
from ensemblist.graph.jit import kernel
from ensemblist.graph.steps.trees import LEAF, NUMERIC, Trees

# Oblivious trees have leaves that no row reached, and a share of 0 has no gain.
_LEAST_COVER = 1e-30

# For each split: itself, its `earlier`, the child that the row takes, and the other. Indices
# are unsigned wherever they are hot, which spares Numba its check for negative ones.
_Splits = Annotated[NDArray[np.uint32], Layout(np.uint32, 2)]


class TreeShap:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        n_nodes = len(trees.feature)
        self._bounds = np.append(trees.roots, n_nodes).astype(np.int32)
        self._sizes = np.diff(self._bounds)
        self._most_nodes = int(self._sizes.max())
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
        trees, most_nodes = self._trees, self._most_nodes
        splits, scratch = np.empty((most_nodes, 4), np.uint32), np.ones((4, most_nodes))
        out = np.zeros(features.shape)
        _add_shapley_values(
            features, weights, self._bounds, trees.first_output, trees.feature, trees.threshold,
            trees.left, trees.right, trees.missing_left, trees.category_set, trees.set_offsets,
            trees.categories, trees.leaf_values, self._earlier, self._share, self._n_points,
            self._points, self._point_weights, splits, scratch, out,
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


@kernel
def _add_shapley_values(  # noqa: C901
    X: Matrix, weights: Matrix, bounds: Indices, first_output: Indices, feature: Indices,
    threshold: Floats, left: Indices, right: Indices, missing_left: Flags, category_set: Indices,
    set_offsets: Indices, categories: Indices, leaf_values: Matrix, earlier: Indices,
    share: Floats, n_points: Indices, points: Matrix, point_weights: Matrix, out_splits: _Splits,
    out_scratch: Matrix, out: Matrix,
) -> None:  # fmt: skip
    """Route the row at every split; then, for each point, pass down the tree and back up.

    The scratch arrays count nodes from the tree's root, and hold ones for the root. `scale` is a
    node's share, times its value at a leaf. `inverse` is one over the factor of the feature that
    led to it. `mass` is the chance of reaching it, and then the expected value of its leaves.
    """
    gain, scale, inverse, mass = out_scratch[0], out_scratch[1], out_scratch[2], out_scratch[3]
    splits, n_values = out_splits, leaf_values.shape[1]
    for tree in range(len(n_points)):
        root, n, first = np.uint32(bounds[tree]), n_points[tree], np.uint32(first_output[tree])
        for row in range(len(X)):
            counts = False
            for k in range(n_values):
                counts |= weights[row, first + k] != 0
            if not counts:
                continue
            n_splits = 0
            for node in range(root, np.uint32(bounds[tree + 1])):
                i = node - root
                if feature[node] == LEAF:
                    value = 0.0
                    for k in range(n_values):
                        value += leaf_values[np.uint32(left[node]), k] * weights[row, first + k]
                    scale[i] = share[node] * value
                    continue
                x, s = X[row, np.uint32(feature[node])], category_set[node]
                goes_left = x <= threshold[node]
                if np.isnan(x):
                    goes_left = missing_left[node]
                elif s != NUMERIC:
                    goes_left = False
                    for k in range(set_offsets[s], set_offsets[s + 1]):
                        goes_left |= categories[k] == np.trunc(x)
                swap = goes_left * (right[node] - left[node])
                on, off = np.uint32(right[node] - swap) - root, np.uint32(left[node] + swap) - root
                before = np.uint32(earlier[node])
                scale[i], gain[on], gain[off] = share[node], gain[before] / share[root + on], 0.0
                splits[n_splits, 0], splits[n_splits, 1] = i, before
                splits[n_splits, 2], splits[n_splits, 3] = on, off
                n_splits += 1
            for p in range(n):
                t = points[n, p]
                mass[0], off_inverse = point_weights[n, p], 1.0 / (1.0 - t)
                for j in range(n_splits):
                    i, before, on, off = splits[j, 0], splits[j, 1], splits[j, 2], splits[j, 3]
                    without, factor = mass[i] * inverse[before], 1.0 + (gain[on] - 1.0) * t
                    inverse[on], inverse[off] = 1.0 / factor, off_inverse
                    mass[on] = without * (scale[on] * factor)
                    mass[off] = without * (scale[off] * (1.0 - t))
                for j in range(n_splits):
                    b = np.uint32(n_splits - 1 - j)
                    i, before, on, off = splits[b, 0], splits[b, 1], splits[b, 2], splits[b, 3]
                    on_mass, off_mass = mass[on], mass[off]
                    mass[i] = both = on_mass + off_mass
                    # The earlier edge is credited with these leaves too, so that is taken back.
                    out[row, np.uint32(feature[root + i])] += (
                        on_mass * (gain[on] - 1.0) * inverse[on]
                        - off_mass * off_inverse
                        - both * (gain[before] - 1.0) * inverse[before]
                    )
