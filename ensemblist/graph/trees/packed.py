"""Packing trees for the loops, and choosing among them."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from ensemblist.arrays import Matrix
from ensemblist.graph.jit import unchecked
from ensemblist.graph.trees.bins import Binning
from ensemblist.graph.trees.cuts import Cuts
from ensemblist.graph.trees.lanes import HAS_SHUFFLE, TABLE_BYTES
from ensemblist.graph.trees.moves import Moves, find_moves
from ensemblist.graph.trees.planes import pack_planes, sweep_with_planes
from ensemblist.graph.trees.row_sweep import BLOCK, SHORT_BLOCK, sweep_across_rows
from ensemblist.graph.trees.tops import SLOTS, Tops
from ensemblist.graph.trees.tree_sweep import (
    MOST_COLUMNS,
    count_steps,
    pack_steps,
    sweep_across_trees,
)
from ensemblist.graph.trees.walk import pack_nodes, walk_across_trees

if TYPE_CHECKING:
    from ensemblist.graph.steps.trees import Trees

Loop = Callable[[Matrix, Matrix], None]

# A large tree is worth keeping in the cache for as many rows as this much scratch holds.
_SPAN_BYTES = 1 << 22
_NO_NODES = np.empty(0, np.uint64)


class PackedTrees:
    """Many rows are swept across rows; a few are swept across trees, or else walked.

    Only what the chosen loops read is kept. `prefer` overrides the estimate of which is quicker.
    """

    def __init__(self, trees: "Trees", prefer: Literal["walk", "sweep"] | None = None) -> None:
        order = np.argsort(trees.first_output, kind="stable")
        cuts = Cuts.of(trees)
        nodes, slots = pack_nodes(trees, cuts, order)
        tops = Tops.of(trees, cuts, slots)
        binning, moves = find_moves(trees, cuts, tops, order)
        is_deep = bool((tops.endings == SLOTS).any())
        bins = *binning, binning.n_columns
        self._least_width = int(trees.feature.max()) + 1
        self._n_outputs = len(trees.base)
        outputs = trees.first_output[order]
        leaves = outputs, trees.leaf_values, trees.base

        walk_ns, sweep_ns = _walk_ns(trees, cuts), _tree_sweep_ns(binning, moves)
        is_better = prefer == "sweep" if prefer else HAS_SHUFFLE and sweep_ns < walk_ns
        if is_better and not is_deep and binning.n_columns <= MOST_COLUMNS:
            steps = pack_steps(moves)
            self.few_rows = _bound(sweep_across_trees, *bins, *steps, moves.stops, *leaves)
            saving_ns = sweep_ns
        else:
            self.few_rows = _bound(walk_across_trees, nodes, *leaves)
            saving_ns = walk_ns / 2 if is_deep else walk_ns
        # The sweep across rows takes as long over one row as over a short block: 2.4 ns a move.
        self._many = 4 + min(2.4 * len(moves.rules) / saving_ns, SHORT_BLOCK)

        if is_deep:
            row_bytes = binning.n_columns + 16 * self._least_width + 64
            span = BLOCK * max(1, _SPAN_BYTES // row_bytes // BLOCK)
            self.many_rows = _bound(sweep_across_rows, *bins, *moves, nodes, span, *leaves)
        elif (planes := pack_planes(trees, tops, moves)) is None:
            self.many_rows = _bound(sweep_across_rows, *bins, *moves, _NO_NODES, BLOCK, *leaves)
        else:
            rules = moves.trees, moves.columns, moves.rules
            self.many_rows = _bound(sweep_with_planes, *bins, *rules, planes, outputs, trees.base)

    def run(self, matrix: Matrix) -> Matrix:
        n_rows, width = matrix.shape
        if width < self._least_width:
            raise ValueError(f"The trees read {self._least_width} columns, not {width}.")
        out = np.empty((n_rows, self._n_outputs))
        loop = self.few_rows if n_rows < self._many else self.many_rows
        loop(np.ascontiguousarray(matrix, np.float64), out)
        return out


def _bound(loop: Callable[..., None], *packed: object) -> Loop:
    loop(*packed, np.empty((0, 0)), np.empty((0, 0)))  # Has the packed arrays' types checked.
    return partial(unchecked(loop), *packed)


# Nanoseconds a row, roughly. They were measured on one CPU, and only their ratios matter.


def _walk_ns(trees: "Trees", cuts: Cuts) -> float:
    n_leaves = (np.diff(trees.roots, append=len(trees.left)) + 1) / 2
    cuts_a_split = max(1, len(cuts.values)) / max(1, n_leaves.sum() - len(n_leaves))
    return float(30 + 1.3 * np.log2(n_leaves + 1).sum() * (1 + np.log2(cuts_a_split) / 2))


def _tree_sweep_ns(binning: Binning, moves: Moves) -> float:
    step = 3.6 + 0.7 * binning.n_columns / TABLE_BYTES
    binning_ns = 6 * len(binning.features) + 1.5 * binning.n_columns
    return float(30 + step * count_steps(moves).sum() + binning_ns + 0.9 * len(moves.trees))
