"""Estimated Shapley values, for any model.

A walk starts at a background row and takes over the real row's columns one by one, crediting each
with the change that it makes. The changes of a walk add up to the whole difference, so their means
do too. Every row takes the same seeded walks, and so gets the same reasons in any batch.
"""

import numpy as np

from ensemblist.arrays import Floats, Integers, Matrix
from ensemblist.graph.node import Node
from ensemblist.graph.plan import Plan
from ensemblist.manifest import ModelRecord
from ensemblist.schema.columns import Schema

_STEPS_PER_ROW = 2048
_FEWEST_STARTS = 8
_MOST_CELLS = 1 << 20
# A row in a batch costs about this share of one alone, unless it meets every training row.
_BATCH_DISCOUNT = 0.12


class Sampling:
    name = "sampling"

    def __init__(self, end: Node, schema: Schema, background: Matrix, record: ModelRecord) -> None:
        self._plan = Plan([end])
        n_columns = len(schema.columns)
        n_starts = min(max(_STEPS_PER_ROW // (2 * n_columns), _FEWEST_STARTS), len(background))
        # The background is in order of its target, so even spacing keeps its spread.
        starts = background[((np.arange(n_starts) + 0.5) * len(background) / n_starts).astype(int)]
        turns = np.random.default_rng(0).random((n_starts, n_columns)).argsort(axis=1)
        # Each order is also walked backwards, which makes effects between two columns exact.
        self._turns = np.concatenate([turns, n_columns - 1 - turns])
        self._starts = np.concatenate([starts, starts])
        self._start_values = self._plan.run(self._starts)[0]
        self._first_slots = [slots.start for slots in schema.slots().values()]
        self._slot_turns = self._turns.repeat([column.width for column in schema.columns], axis=1)
        discount = 1.0 if record.recipe.holds_training_rows else _BATCH_DISCOUNT
        self.seconds_per_row = self._turns.size * record.one_row_us * 1e-6 * discount

    def explain(self, matrix: Matrix, output_idx: Integers, out: Matrix) -> Floats:
        """Fill `out` with each row's contributions and then its base; return its output."""
        for row, k, contributions in zip(matrix, output_idx, out, strict=True):
            contributions[:-1] = self._walk(row, k)
        out[:, -1] = self._start_values.mean(axis=0)[output_idx]
        return self._plan.run(matrix)[0][np.arange(len(matrix)), output_idx]

    def _walk(self, row: Floats, k: int) -> Floats:
        same = (self._starts == row) | (np.isnan(self._starts) & np.isnan(row))
        # A column that already has the row's value changes nothing, so its step is skipped.
        differs = np.logical_or.reduceat(~same, self._first_slots, axis=1)
        walks, columns = np.nonzero(differs)
        order = np.lexsort((self._turns[walks, columns], walks))
        walks, columns = walks[order], columns[order]
        after = np.empty(len(walks))
        block_rows = max(_MOST_CELLS // len(row), 1)
        for start in range(0, len(walks), block_rows):
            block = slice(start, start + block_rows)
            walk = walks[block]
            taken = self._slot_turns[walk] <= self._turns[walk, columns[block], None]
            after[block] = self._plan.run(np.where(taken, row, self._starts[walk]))[0][:, k]
        is_first = np.diff(walks, prepend=-1) != 0
        before = np.where(is_first, self._start_values[walks, k], np.roll(after, 1))
        return np.bincount(columns, after - before, differs.shape[1]) / len(differs)
