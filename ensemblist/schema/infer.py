"""From a training table to its schema, its encoded rows, and an account of each column."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ensemblist.arrays import Floats, Integers, Matrix
from ensemblist.errors import InputError
from ensemblist.schema.columnar import read_words, side_by_side
from ensemblist.schema.columns import Column, ColumnType, Label, Schema, Task
from ensemblist.schema.inferring.columns import AmbiguityError, ColumnInferrer, Reading
from ensemblist.schema.inferring.labels import common_words
from ensemblist.schema.inferring.summary import (
    ColumnSummary,
    damage_note,
    example_of,
    likely_sentinel,
    summarise,
)
from ensemblist.schema.inferring.target import InferredTarget, infer_target
from ensemblist.schema.inferring.usefulness import LIKE_AN_ID, is_index, why_useless
from ensemblist.schema.readers import TextReader
from ensemblist.schema.series import Distinct
from ensemblist.schema.values.cells import MISSING_LABELS, key_of, plain
from ensemblist.tables.names import find_name
from ensemblist.tables.table import Table

_MOST_NAMES_LISTED = 10
_TARGET = "the target"
_IGNORED = "ignored"


@dataclass(frozen=True, eq=False)
class Inference:
    schema: Schema
    matrix: Matrix
    target: Floats
    """The value or the class's index, and NaN where the cell is empty."""
    summaries: list[ColumnSummary]
    notes: list[str]
    """The table's own notes, then those on its columns."""


@dataclass(eq=False)
class Survey:
    """Every column of a table, read."""

    columns: list[Column] = field(default_factory=list)
    """Those of use, beside their encoded cells in `parts`."""
    parts: list[NDArray[Any]] = field(default_factory=list)
    summaries: list[ColumnSummary] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    target: InferredTarget | None = None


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
            + " ".join(_left_out_notes(found.summaries) or ["Check the separator and --ignore."])
        )
    schema = Schema(columns=found.columns, target=found.target.target)
    matrix = side_by_side(found.parts, len(table))
    return Inference(schema, matrix, found.target.values, found.summaries, found.notes)


def survey(
    table: Table,
    target: str | None = None,
    *,
    task: Task | None = None,
    types: Mapping[str, ColumnType] | None = None,
    ignore: Collection[str] = (),
    use: Collection[str] = (),
    positive_class: Label | None = None,
) -> Survey:
    """As `infer_schema`, but the target is optional and no matrix is built."""
    names = table.frame.columns
    if not len(table):
        raise InputError("The table has column names but no rows. Check the file or the export.")
    stated = {find_name(name, names): kind for name, kind in (types or {}).items()}
    reasons = {find_name(name, names): _IGNORED for name in ignore}
    kept = {find_name(name, names) for name in use}
    if target is not None:
        target = find_name(target, names)
        reasons[target] = _TARGET
        if task == "regression":
            stated[target] = "number"

    inferrer, found = ColumnInferrer(table), Survey(notes=list(table.notes))
    sentinels: Counter[str | None] = Counter()
    for name in names:
        reason = reasons.get(name)
        if not reason and name not in {*kept, *stated} and is_index(inferrer.sample(name)):
            reason, stated[name] = "an unnamed index", "category"
        reading = _read(inferrer, name, stated.get(name), reason)
        if name == target:
            found.target = infer_target(reading, task, positive_class, table.separator is not None)
            found.notes += found.target.notes
        elif not reason:
            reading = _with_words(reading)
            reason = None if name in kept and reading.column.width else why_useless(reading)
        if not reason:
            found.columns.append(_finished(reading))
            found.parts.append(_cells_of(reading))
        summary = summarise(table, reading, reason)
        found.summaries.append(summary)
        if reason in (None, _TARGET):
            found.notes += [damage_note(summary)] if summary.damaged else []
            sentinels[likely_sentinel(summary, reading.filled)] += 1
    found.notes += [
        f"{value} is frequent and far from all other values in {count} column(s). "
        f"If it means missing, pass --missing={value}."
        for value, count in sentinels.items()
        if value
    ]
    found.notes += _left_out_notes(found.summaries)
    return found


def column_of(table: Table, name: str, column_type: ColumnType | None = None) -> Column:
    """One column as a schema would hold it, whether or not it is of use."""
    reading = _with_words(ColumnInferrer(table).read(table.column(name).name, column_type))
    return _finished(reading)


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


def _read(
    inferrer: ColumnInferrer, name: str, stated: ColumnType | None, reason: str | None
) -> Reading:
    try:
        reading = inferrer.read(name, stated)
    except AmbiguityError:
        if reason != _IGNORED:
            raise
        return inferrer.read(name, "category")
    if reason == _TARGET and reading.column.type == "text":
        return inferrer.read(name, "category")
    return reading


def _with_words(reading: Reading) -> Reading:
    if reading.column.type != "text":
        return reading
    return dataclasses.replace(
        reading, column=replace(reading.column, words=common_words(reading.series))
    )


def _finished(reading: Reading) -> Column:
    column, filled = reading.column, reading.filled
    may_be_flag = column.type == "number" and len(filled) and filled[0] in (0, 1)
    return replace(
        column,
        example=example_of(column, filled),
        is_flag=bool(may_be_flag and ((filled == 0) | (filled == 1)).all()),
        missing=column.missing + _habitual_gaps(reading),
    )


def _cells_of(reading: Reading) -> NDArray[Any]:
    if reading.column.type == "text":
        return read_words(TextReader(reading.column), reading.series)
    return reading.values


def _habitual_gaps(reading: Reading) -> list[str]:
    """Words such as "unknown" that stand for a value so often that new rows will have them too."""
    if len(reading.damaged) < (fewest := max(10, len(reading.values) // 50)):
        return []
    counts = Counter(map(key_of, reading.series.gather(reading.damaged)))
    return sorted(key for key, count in counts.items() if count >= fewest and "inf" not in key)


def _left_out_notes(summaries: list[ColumnSummary]) -> list[str]:
    by_reason = defaultdict(list)
    for summary in summaries:
        if summary.reason not in (None, _TARGET, _IGNORED):
            by_reason[summary.reason].append(repr(summary.name))
    return [
        f"Left out ({reason}): {', '.join(names[:_MOST_NAMES_LISTED])}"
        + (f" and {n_more} more" if (n_more := len(names) - _MOST_NAMES_LISTED) > 0 else "")
        + (". --use keeps a column." if reason == LIKE_AN_ID else ".")
        for reason, names in by_reason.items()
    ]
