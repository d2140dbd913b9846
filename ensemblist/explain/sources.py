"""Which original columns each feature is made from, found by changing one column at a time."""

import numpy as np

from ensemblist.arrays import Integers, Matrix
from ensemblist.graph.node import Node
from ensemblist.graph.plan import Plan
from ensemblist.schema.columns import UNSEEN, Column, Schema

_N_STEPS = 61
_MOST_CELLS = 1 << 20


def source_columns(features: Node, schema: Schema, background: Matrix) -> Integers | None:
    """(2, n_features): the first and the last column that each feature reads; often the same.

    A constant feature gets the number after the last column. The answer is None where a feature
    mixes more than two columns, or all that there are: it is then a model rather than a feature,
    and an even split would misplace its effect.
    """
    plan = Plan([features])
    (before,) = plan.run(background)
    most_sources = 2 if len(schema.columns) > 2 else 1
    block_rows = max(_MOST_CELLS // max(features.width, schema.width), 1)
    reads = np.zeros((features.width, len(schema.columns)), bool)
    for i, (column, slots) in enumerate(zip(schema.columns, schema.slots().values(), strict=True)):
        values = _trial_values(column, background[:, slots])
        for start in range(0, len(values), block_rows):
            block = values[start : start + block_rows]
            row_idx = np.arange(start, start + len(block)) % len(background)
            rows = background[row_idx]
            rows[:, slots] = block
            (after,) = plan.run(rows)
            same = (after == before[row_idx]) | (np.isnan(after) & np.isnan(before[row_idx]))
            reads[:, i] |= ~same.all(axis=0)
        if (reads[reads[:, i]].sum(axis=1) > most_sources).any():
            return None
    n_columns = len(schema.columns)
    first_and_last = [reads.argmax(axis=1), n_columns - 1 - reads[:, ::-1].argmax(axis=1)]
    return np.where(reads.any(axis=1), first_and_last, n_columns)


def _trial_values(column: Column, typical: Matrix) -> Matrix:
    """Values that between them move every feature that the column can move."""
    known = np.nan_to_num(typical)
    if column.type == "category":
        special = np.append(np.arange(column.n_levels), UNSEEN)
    elif column.type in ("boolean", "text"):
        special = np.array([0.0, 1.0])
    else:
        low, high = known.min(), known.max()
        far = 100 * (high - low + 1)
        special = np.append(np.linspace(low, high, _N_STEPS), [0.0, low - far, high + far])
    every_slot = np.append(special, np.nan)[:, None].repeat(column.width, axis=1)
    return np.concatenate([np.roll(typical, len(typical) // 2, axis=0), every_slot])
