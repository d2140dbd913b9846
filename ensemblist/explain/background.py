"""The made-up rows that an explanation compares a row with."""

from collections.abc import Sequence

import numpy as np

from ensemblist.arrays import Flags, Floats, Matrix
from ensemblist.graph.stored import Arrays
from ensemblist.schema.columns import UNSEEN, Column, Schema
from ensemblist.schema.row_keys import is_among, row_keys

BACKGROUND = "background"
"""The attachment that holds the rows, in order of their target."""

_N_ROWS = 64
_N_DRAWS = 8


def make_background(
    schema: Schema, matrices: Sequence[Matrix], target: Floats, seed: int
) -> Arrays:
    """Rows like those of the first matrix, whose `target` is given, but equal to no row of any.

    Each row stands for one slice of the target's range, and takes every column from another row of
    that slice. So the rows spread as the real ones do, and their mean answer is near the real one.
    """
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(len(target))
    by_target = shuffled[np.argsort(target[shuffled], kind="stable")]
    slice_starts = np.repeat(np.arange(_N_ROWS), _N_DRAWS)
    slots = schema.slots()
    drawn = np.empty((len(slice_starts), schema.width))
    for cells in slots.values():
        places = (slice_starts + rng.random(len(drawn))) / _N_ROWS
        drawn[:, cells] = matrices[0][np.ix_(by_target[(places * len(target)).astype(int)], cells)]
    # A model may know a rare level's very rows, and would make too much of it.
    for column in schema.columns:
        if column.rare_levels:
            codes = drawn[:, slots[column.name].start]
            codes[codes >= len(column.levels)] = UNSEEN

    real = np.sort(np.concatenate([row_keys(matrix) for matrix in matrices]))

    def is_real(rows: Matrix) -> Flags:
        return is_among(row_keys(rows), real)

    first_new = is_real(drawn).reshape(_N_ROWS, _N_DRAWS).argmin(axis=1)
    rows = drawn[np.arange(_N_ROWS) * _N_DRAWS + first_new]
    # In a table of few distinct values every draw can be a real row, so one cell is blurred.
    for turn, row in enumerate(np.flatnonzero(is_real(rows)).tolist()):
        column = schema.columns[turn % len(schema.columns)]
        rows[row, slots[column.name]] = _blurred(column, drawn[:, slots[column.name]], row)
    return {BACKGROUND: rows[~is_real(rows)]}


def _blurred(column: Column, drawn: Matrix, row: int) -> Floats | float:
    """A value that real rows lack: an unseen category, or a number nudged towards the mean."""
    if column.type == "category":
        return UNSEEN
    known = np.nan_to_num(drawn)
    nudged: Floats = 0.99 * known[row * _N_DRAWS] + 0.01 * known.mean(axis=0)
    return nudged
