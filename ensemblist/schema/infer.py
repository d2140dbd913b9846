"""From a training table to its schema, its encoded rows, and an account of each column."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from ensemblist.arrays import Floats, Integers, Matrix
from ensemblist.errors import InputError
from ensemblist.schema.columnar import side_by_side
from ensemblist.schema.columns import ColumnType, Label, Schema, Task
from ensemblist.schema.distinct import Distinct
from ensemblist.schema.inferring.columns import ColumnInferrer
from ensemblist.schema.inferring.summary import (
    ColumnSummary,
)
from ensemblist.schema.inferring.survey import left_out_notes, survey
from ensemblist.schema.inferring.threads import mapper_for
from ensemblist.tables.table import Table
from ensemblist.values.cells import MISSING_LABELS, key_of, plain


@dataclass(frozen=True, eq=False)
class Inference:
    schema: Schema
    matrix: Matrix
    target: Floats
    """The value or the class's index, and NaN where the cell is empty."""
    summaries: list[ColumnSummary]
    notes: list[str]
    """The table's own notes, then those on its columns."""


def infer_schema(
    table: Table,
    target: str,
    *,
    task: Task | None = None,
    types: Mapping[str, ColumnType] | None = None,
    ignore: Collection[str] = (),
    use: Collection[str] = (),
    positive_class: Label | None = None,
) -> Inference:
    """Columns in `use` are kept even if they look like ids or never vary."""
    found = survey(
        table, target, task=task, types=types, ignore=ignore, use=use, positive_class=positive_class
    )
    assert found.target is not None
    if not found.columns:
        raise InputError(
            "The table has no column to learn from besides the target. "
            + " ".join(left_out_notes(found.summaries) or ["Check the separator and --ignore."])
        )
    schema = Schema(columns=found.columns, target=found.target.target)
    matrix = side_by_side(found.parts, len(table), mapper_for(len(table)))
    return Inference(schema, matrix, found.target.values, found.summaries, found.notes)


def numbers_of(table: Table, name: str) -> Floats:
    """A column of numbers, or of dates as seconds, with NaN for gaps and damaged cells."""
    inferrer, name = ColumnInferrer(table), table.column(name).name
    reading = inferrer.read(name)
    if reading.column.type not in ("number", "date"):
        reading = inferrer.read(name, "number")  # Codes such as 001 have an order too.
        if len(reading.damaged):
            row_idx = int(reading.damaged[0])
            raise InputError(
                f"Column {name!r} must hold numbers or dates, but row {table.row_number(row_idx)} "
                f"has {str(reading.series[row_idx])[:60]!r}. Correct it, or name another column."
            )
    return reading.values.copy()


def keys_of(table: Table, name: str) -> Integers:
    """A number from 0 up for each row, equal where the cells are, and -1 for a gap."""
    sample = ColumnInferrer(table).sample(table.column(name).name)
    distinct = Distinct(sample.series)
    gaps = MISSING_LABELS.union(map(key_of, sample.stated_gaps))
    keys = ["" if cell is None else key_of(cell) for cell in map(plain, distinct.cells)]
    numbers = {key: number for number, key in enumerate(sorted(set(keys) - gaps))}
    return np.array([numbers.get(key, -1) for key in keys], np.int64)[distinct.positions]
