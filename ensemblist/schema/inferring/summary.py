"""What the user is told about each column, and the made-up example that the schema keeps."""

import msgspec
import numpy as np

from ensemblist.arrays import Floats
from ensemblist.schema.columns import Column, ColumnType, Label
from ensemblist.schema.inferring.columns import Reading
from ensemblist.tables.table import MOST_ROWS_LISTED, Table, name_rows
from ensemblist.values.cells import as_text
from ensemblist.values.dates import DAY, format_date

_SENTINELS = (-99_999, -9_999, -999, -200, -99, 999, 9_999, 99_999, 999_999)


class ColumnSummary(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    type: ColumnType
    missing: int
    """Damaged cells included."""
    min: float | str | None = None
    max: float | str | None = None
    levels: int | None = None
    used: bool
    reason: str | None = None
    """Why it is not used."""
    convention: str = ""
    damaged: int = 0
    damaged_rows: list[int] = []
    """The first few."""


def summarise(table: Table, reading: Reading, reason: str | None) -> ColumnSummary:
    column, filled = reading.column, reading.filled
    ends: list[float | str | None] = [None, None]
    if len(filled) and column.type == "number":
        ends = [float(filled.min()), float(filled.max())]
    elif len(filled) and column.type == "date":
        ends = [format_date(end, column.date_order) for end in (filled.min(), filled.max())]
    return ColumnSummary(
        name=column.name,
        type=column.type,
        missing=len(reading.values) - len(filled),
        min=ends[0],
        max=ends[1],
        levels=column.n_levels or None,
        used=reason is None,
        reason=reason,
        convention=_convention(column),
        damaged=len(reading.damaged),
        damaged_rows=[table.row_number(int(idx)) for idx in reading.damaged[:MOST_ROWS_LISTED]],
    )


def damage_note(summary: ColumnSummary) -> str:
    """Names rows but not cells, since a version keeps its notes."""
    rows = name_rows(summary.damaged_rows, summary.damaged)
    return f"Column {summary.name!r} has cells that are no {summary.type}, read as missing: {rows}."


def likely_sentinel(summary: ColumnSummary, filled: Floats) -> str | None:
    """A value such as -999 that is frequent and stands far from all the others."""
    for end in (summary.min, summary.max):
        if isinstance(end, float) and end in _SENTINELS:
            rest = filled[filled != end]
            is_frequent = 0 < len(rest) < min(len(filled) - 2, 0.995 * len(filled))
            if is_frequent and abs(rest - end).min() > abs(end) / 2:
                return as_text(end)
    return None


def example_of(column: Column, filled: Floats) -> Label | None:
    """A rounded middle value, so that it shows no single row's cell."""
    if column.type == "text":
        return "some text"
    if column.type == "category" or not len(filled):
        return column.example
    spread = filled[:: len(filled) // 2000 + 1]
    low, middle, high = map(float, np.percentile(spread, [25, 50, 75]))
    if column.type == "boolean":
        return middle > 0.5
    if column.type == "date":
        step = 3600 if column.date_order == "time_only" else DAY
        return format_date(middle // step * step, column.date_order)
    # To the first digit of the spread, which keeps a year or a latitude within its range.
    scale = high - low or abs(middle) or 1.0
    rounded = round(middle, -int(np.floor(np.log10(scale)))) + 0.0  # Not -0.0.
    return round(rounded) if abs(rounded) < 2**53 and not (spread % 1).any() else rounded


def _convention(column: Column) -> str:
    parts = [
        "decimal comma" if column.decimal == "," else "",
        f"in {column.unit}" if column.unit else "",
        (column.date_order or "").replace("_", " "),
        f"{len(column.words)} words" if column.words else "",
    ]
    return ", ".join(filter(None, parts))
