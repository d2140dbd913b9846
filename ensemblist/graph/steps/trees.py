"""Decision trees in the one neutral form that every library is compiled to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ensemblist.arrays import Flags, Floats, Indices, Matrix
from ensemblist.graph.jit import kernel
from ensemblist.graph.node import Step, require, require_indices

LEAF = -1
NUMERIC = -1


@dataclass(frozen=True)
class Tree:
    """One tree as a compiler hands it over: an entry for each node, with the root first.

    Children come after their parent. The fields mean what they mean in `Trees`.
    """

    feature: Indices
    threshold: Floats
    left: Indices
    right: Indices
    missing_left: Flags
    cover: Floats
    values: Matrix
    """(n_nodes, n_values); only the leaves' rows are read."""
    first_output: int = 0
    left_categories: dict[int, Indices] = field(default_factory=dict)
    """For each categorical split, by node: the codes that go left."""


class Trees(Step):
    """`base` plus each tree's leaf. A forest's leaves are already divided by its size.

    A missing value goes left where `missing_left` says so. Otherwise a numeric split goes left when
    `x <= threshold`, and a categorical one when x, cut toward zero, is in the node's set.
    """

    base: Floats
    roots: Indices
    """A tree's nodes run from its root to the next tree's."""
    first_output: Indices
    """A tree adds its leaf's values to the outputs from this one on."""
    feature: Indices
    """LEAF at a leaf."""
    threshold: Floats
    left: Indices
    """The left child or, at a leaf, its row of `leaf_values`."""
    right: Indices
    missing_left: Flags
    cover: Floats
    """The weight of the training rows that reached the node, for explanations."""
    category_set: Indices
    """NUMERIC, or s for the set `categories[set_offsets[s]:set_offsets[s + 1]]`."""
    set_offsets: Indices
    categories: Indices
    leaf_values: Matrix

    @classmethod
    def of(cls, trees: Sequence[Tree], base: Floats) -> "Trees":
        sizes = [len(tree.feature) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])

        def joined(name: str) -> Floats:
            return np.concatenate([getattr(tree, name) for tree in trees])

        is_leaf = joined("feature") < 0
        shift = np.repeat(roots, sizes)
        sets = {
            root + node: np.sort(codes)
            for root, tree in zip(roots, trees, strict=True)
            for node, codes in tree.left_categories.items()
        }
        category_set = np.full(len(is_leaf), NUMERIC)
        category_set[list(sets)] = np.arange(len(sets))
        return cls(
            base=base,
            roots=roots,
            first_output=np.array([tree.first_output for tree in trees]),
            feature=np.where(is_leaf, LEAF, joined("feature")),
            threshold=np.where(is_leaf, 0.0, joined("threshold")),
            left=np.where(is_leaf, np.cumsum(is_leaf) - 1, joined("left") + shift),
            right=np.where(is_leaf, 0, joined("right") + shift),
            missing_left=joined("missing_left").astype(bool),
            cover=joined("cover"),
            category_set=category_set,
            set_offsets=np.cumsum([0, *map(len, sets.values())]),
            categories=np.concatenate([np.empty(0, np.int32), *sets.values()]),
            leaf_values=np.concatenate([tree.values[tree.feature < 0] for tree in trees]),
        )

    def check(self, width: int) -> int:
        splits = self.feature != LEAF
        require(len(self.roots) > 0, "at least one tree")
        require_indices(self.feature[splits], width, "features")
        return len(self.base)

    def run(self, matrix: Matrix) -> Matrix:
        out = np.tile(self.base, (len(matrix), 1))
        _walk(
            matrix, self.roots, self.first_output, self.feature, self.threshold, self.left,
            self.right, self.missing_left, self.category_set, self.set_offsets, self.categories,
            self.leaf_values, out,
        )  # fmt: skip
        return out


@kernel
def _walk(
    X,
    roots,
    first,
    feature,
    threshold,
    left,
    right,
    missing_left,
    sets,
    offsets,
    codes,
    values,
    out,
):  # type: ignore[no-untyped-def]  # noqa: E501
    for tree in range(len(roots)):
        for row in range(len(X)):
            node = roots[tree]
            while feature[node] != LEAF:
                x = X[row, feature[node]]
                if np.isnan(x):
                    goes_left = missing_left[node]
                elif sets[node] == NUMERIC:
                    goes_left = x <= threshold[node]
                else:
                    goes_left = False
                    for i in range(offsets[sets[node]], offsets[sets[node] + 1]):
                        goes_left |= codes[i] == np.trunc(x)
                node = left[node] if goes_left else right[node]
            for k in range(values.shape[1]):
                out[row, first[tree] + k] += values[left[node], k]
