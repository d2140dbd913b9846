"""Decision trees in the one neutral form that every library is compiled to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ensemblist.arrays import Flags, Floats, Indices, Matrix
from ensemblist.graph.jit import kernel
from ensemblist.graph.node import Step, require, require_indices
from ensemblist.graph.trees.packed import PackedTrees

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
    """`base` plus each tree's leaf. A later step divides a forest's sum by its size.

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
        n_nodes, (n_leaves, n_values) = len(self.feature), self.leaf_values.shape
        for name in ("threshold", "left", "right", "missing_left", "cover", "category_set"):
            require(len(getattr(self, name)) == n_nodes, f"{name} for each node")
        # The loops hold their places in 32 bits.
        require(n_nodes + 2 * len(self.categories) < 2**28, "fewer nodes and categories")
        require(width < 2**28 and self.leaf_values.size < 2**31, "fewer features and values")
        require(len(self.roots) == len(self.first_output) > 0, "trees, each with its output")
        require(n_values > 0, "a value at each leaf")
        require_indices(self.first_output, len(self.base) - n_values + 1, "first outputs")
        self._check_sets()
        fault = _first_fault(
            self.roots, self.feature, self.threshold, self.left, self.right, self.category_set,
            width, n_leaves,
        )  # fmt: skip
        require(fault < 0, f"whole trees with every index in range, unlike at node {fault}")
        return len(self.base)

    def _check_sets(self) -> None:
        offsets, codes = self.set_offsets, self.categories
        require_indices(offsets, len(codes) + 1, "set offsets")
        require(len(offsets) > 0 and (np.diff(offsets) >= 0).all(), "sets one after another")
        falls = np.flatnonzero(codes[1:] < codes[:-1]) + 1
        require(np.isin(falls, offsets).all(), "each set's codes in order")
        used = self.category_set[self.category_set != NUMERIC]
        require_indices(used, len(offsets) - 1, "category sets")
        require((np.bincount(used) <= 1).all(), "a set of its own for each categorical split")

    def run(self, matrix: Matrix) -> Matrix:
        # Not a `cached_property`, whose one lock in Python 3.11 would have threads pack by turns.
        if "packed" not in (cached := vars(self)):
            cached["packed"] = PackedTrees(self)
        packed: PackedTrees = cached["packed"]
        return packed.run(matrix)


@kernel
def _first_fault(
    roots: Indices, feature: Indices, threshold: Floats, left: Indices, right: Indices,
    category_set: Indices, width: int, n_leaves: int,
) -> int:  # fmt: skip
    """The first node that is not a sound part of a tree, or -1."""
    n_parents = np.zeros(len(feature), np.int32)
    start = 0
    for tree in range(len(roots)):
        end = roots[tree + 1] if tree + 1 < len(roots) else len(feature)
        if roots[tree] != start or not start < end <= len(feature):
            return start
        for node in range(start, end):
            if feature[node] == LEAF:
                is_sound = 0 <= left[node] < n_leaves
            else:
                is_sound = 0 <= feature[node] < width
                is_sound &= category_set[node] != NUMERIC or threshold[node] == threshold[node]
                for child in (left[node], right[node]):
                    # Children come later, which rules out cycles.
                    if not node < child < end:
                        return node
                    n_parents[child] += 1
            if not is_sound or n_parents[node] != (node > start):
                return node
        start = end
    return -1
