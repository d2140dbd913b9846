"""Trees packed for the loops, and the choice of loop for a batch."""

from functools import cached_property
from typing import TYPE_CHECKING

from ensemblist.arrays import Matrix
from ensemblist.graph.trees import walk
from ensemblist.graph.trees.cuts import Cuts
from ensemblist.graph.trees.moves import Sweep
from ensemblist.graph.trees.sweep import sweep

if TYPE_CHECKING:
    from ensemblist.graph.steps.trees import Trees


class PackedTrees:
    def __init__(self, trees: "Trees") -> None:
        self._trees = trees
        self._walk = walk.Walk.of(trees)

    @cached_property
    def _sweep(self) -> Sweep:
        cuts = Cuts.of(self._trees)
        return Sweep.of(self._trees, cuts, walk.pack(self._trees, cuts)[1])

    def walk(self, matrix: Matrix) -> Matrix:
        return walk.walk_across_trees(matrix, *self._walk)

    def sweep(self, matrix: Matrix) -> Matrix:
        return sweep(matrix, *self._sweep, *self._walk)
