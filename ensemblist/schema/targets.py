"""Reading the target column of rows that are to be scored."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from ensemblist.arrays import Floats
from ensemblist.errors import InputError, listed
from ensemblist.schema.columnar import Cells, read_column
from ensemblist.schema.columns import UNSEEN, Column, Target
from ensemblist.schema.conventions import suit_columns
from ensemblist.schema.levels import category_column
from ensemblist.schema.picking import Picker, frame_of
from ensemblist.schema.readers import BAD, reader_of
from ensemblist.tables.table import Table
from ensemblist.values.cells import TRUTHS, key_of


def target_cells(target: Target, rows: Any) -> "Cells | None":
    if isinstance(rows, np.ndarray):
        return None
    if isinstance(rows, list | tuple):
        dicts = [row if isinstance(row, Mapping) else {} for row in rows]
        is_there = any(target.name in row for row in dicts)
        return [row.get(target.name) for row in dicts] if is_there else None
    frame = frame_of(rows)
    try:
        return Picker([target.name]).columns_of_frame(frame)[0]
    except InputError:
        return None


def read_target(target: Target, cells: Cells, table: Table | None) -> tuple[Floats, str]:
    """Each cell's value or class index, or `BAD`; and what a good cell would be."""
    written = target.written_as or Column(name=target.name, type="number")
    if target.task == "regression":
        (column,) = suit_columns([written], [cells], table)
        return read_column(reader_of(column), cells), "a number"

    labels = replace(category_column(target.name, target.classes), missing=written.missing)
    (column,) = suit_columns([labels], [cells], table)
    codes = read_column(reader_of(column), cells)
    if (is_unseen := codes == UNSEEN).any():
        codes = np.where(is_unseen, _by_meaning(target, written, cells), codes)
    return codes, f"one of the classes {listed(map(repr, target.classes))}"


def _by_meaning(target: Target, written: Column, cells: Cells) -> Floats:
    """The class of cells that spell it another way: `TRUE` for `yes`, or `$5` for 5."""
    meanings: list[Any] = [TRUTHS.get(key_of(label)) for label in target.classes]
    if meanings in ([False, True], [True, False]):
        written = replace(written, type="boolean")
    else:
        meanings = target.classes
    values = read_column(reader_of(written), cells)
    codes = np.where(np.isnan(values), np.nan, BAD)
    for code, meaning in enumerate(meanings):
        if not isinstance(meaning, str):
            codes[values == meaning] = code
    return codes
