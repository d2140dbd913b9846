"""Rows that show a wrong compilation where ordinary rows would hide it."""

from collections.abc import Sequence

import numpy as np

from ensemblist.arrays import Integers, Matrix
from ensemblist.graph.node import Node, in_order
from ensemblist.graph.steps.columns import Select
from ensemblist.graph.steps.trees import LEAF, NUMERIC, Trees

_N_SPLITS = 96
_CHANCE_TO_GO_DEEPER = 0.8


def rows_at_thresholds(ends: Sequence[Node], matrix: Matrix, seed: int = 0) -> Matrix:
    """Copies of rows with one cell changed: on a split's threshold, just past it, or missing.

    Each split is one that its row reaches. Only trees that read the input itself are covered.
    """
    rng = np.random.default_rng(seed)
    forests = [
        (node.step, columns)
        for node in in_order(ends)
        if isinstance(node.step, Trees) and (columns := _input_columns(node.inputs[0])) is not None
    ]
    made_up = [matrix[:0]]
    for trees, columns in forests:
        rows = matrix[rng.integers(len(matrix), size=max(4, _N_SPLITS // len(forests)))]
        splits = _splits_reached(trees, rows[:, columns], rng)
        is_split = trees.feature[splits] != LEAF
        rows, splits = rows[is_split], splits[is_split]
        limits = trees.threshold[splits]
        usable = np.abs(limits) < np.finfo(np.float32).max
        limits = np.where(usable, limits, 0.0)
        codes = rng.integers(-1, trees.categories.max(initial=0) + 2, size=(2, len(splits)))
        is_numeric = trees.category_set[splits] == NUMERIC
        for values in (
            *np.where(is_numeric, [limits, np.nextafter(limits, np.inf)], codes),
            np.nan,
        ):
            made_up.append(rows.copy())
            made_up[-1][np.arange(len(rows)), columns[trees.feature[splits]]] = values
    return np.concatenate(made_up)


def mixed_rows(matrix: Matrix, n_rows: int, seed: int = 0) -> Matrix:
    """Rows whose cells each come from a different row, so that no model has seen them."""
    row_idx = np.random.default_rng(seed).integers(len(matrix), size=(n_rows, matrix.shape[1]))
    return np.take_along_axis(matrix, row_idx, axis=0)


def _input_columns(node: Node) -> Integers | None:
    """Which columns of the graph's input a node holds, if that is all it holds."""
    if node.step is None:
        return np.arange(node.width)
    if isinstance(node.step, Select) and (columns := _input_columns(node.inputs[0])) is not None:
        return columns[node.step.columns]
    return None


def _splits_reached(trees: Trees, rows: Matrix, rng: np.random.Generator) -> Integers:
    """For each row, a node on its way down a random tree: a split, unless the tree has none."""
    nodes = rng.choice(trees.roots, len(rows)).astype(np.int64)
    walking = np.flatnonzero(trees.feature[nodes] != LEAF)
    while len(walking):
        here = nodes[walking]
        cells = rows[walking, trees.feature[here]]
        left = np.where(np.isnan(cells), trees.missing_left[here], cells <= trees.threshold[here])
        children = np.where(left, trees.left[here], trees.right[here])
        goes_on = rng.random(len(walking)) < _CHANCE_TO_GO_DEEPER
        goes_on &= (trees.category_set[here] == NUMERIC) & (trees.feature[children] != LEAF)
        walking = walking[goes_on]
        nodes[walking] = children[goes_on]
    return nodes
