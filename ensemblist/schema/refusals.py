"""What a caller is told about cells: the error for a bad one, and the warnings."""

import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ensemblist.arrays import Floats, Matrix
from ensemblist.schema.columnar import Cells
from ensemblist.schema.columns import UNSEEN, Column
from ensemblist.schema.picking import CellError
from ensemblist.schema.readers import BAD, Reader
from ensemblist.tables.table import Table
from ensemblist.values.cells import hash_of, key_of, plain
from ensemblist.values.numbers import LARGEST

_MOST_WARNINGS = 10


def excuse_damage(reader: Reader, cells: Cells, values: Floats, table: Table | None) -> str:
    """A warning if training met each of the bad cells too, and otherwise the first one's error."""
    known, bad_rows = set(reader.column.damaged), np.flatnonzero(values == BAD).tolist()
    for row_idx in bad_rows:
        if not _is_among(plain(cells[row_idx]), known):
            raise _bad_cell(reader, cells, row_idx, table)
    row = table.row_number(bad_rows[0]) if table else bad_rows[0]
    return (
        f"Column {reader.column.name!r} has damaged cells that are read as missing, as in "
        f"training, such as {_brief(cells[bad_rows[0]])} in row {row}."
    )


def _is_among(cell: Any, hashes: set[int]) -> bool:
    is_huge = isinstance(cell, int) and abs(cell) > LARGEST  # Python may refuse to spell it.
    return isinstance(cell, str | int | float) and not is_huge and hash_of(key_of(cell)) in hashes


def _bad_cell(reader: Reader, cells: Cells, row_idx: int, table: Table | None) -> CellError:
    cell = plain(cells[row_idx])
    expected = reader.expected + (" or an empty cell" if table and table.separator else " or null")
    advice = reader.advice(cell)
    if table and table.row_numbers is not None:
        advice = advice or "Correct it."
        advice += f" If it means that the value is unknown, pass --missing={_brief(cell)}."
    return refusal(table, row_idx, reader.column.name, expected, cell, advice)


def refusal(
    table: Table | None, row_idx: int, name: str, expected: str, cell: Any, advice: str = ""
) -> CellError:
    row = table.row_number(row_idx) if table else row_idx
    return CellError(row, name, f"expected {expected}, got {_brief(cell)}. {advice}".strip())


def warn_of_unseen(
    columns: Sequence[Column], values: Sequence[Floats] | Matrix, cells: Sequence[Cells]
) -> list[str]:
    """All three go column by column."""
    warnings = [
        f"Column {column.name!r} has a category that training did not see, "
        f"such as {_brief(cells[idx][int(is_unseen.argmax())])}."
        for idx, column in enumerate(columns)
        if column.type == "category" and (is_unseen := values[idx] == UNSEEN).any()
    ]
    if len(warnings) > _MOST_WARNINGS:
        n_more = len(warnings) - _MOST_WARNINGS + 1
        warnings[-n_more:] = [f"{n_more} more columns have categories unseen in training."]
    return warnings


def _brief(cell: Any) -> str:
    if isinstance(cell, int) and abs(cell) > LARGEST:
        return "a whole number of 39 digits or more"
    return reprlib.repr(plain(cell))
