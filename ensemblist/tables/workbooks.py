"""Excel and OpenDocument workbooks."""

import logging
from typing import Any

import fastexcel
import polars as pl

from ensemblist.errors import InputError, suggest
from ensemblist.tables.body import data_rows
from ensemblist.tables.layout import N_HEAD_ROWS, find_layout
from ensemblist.tables.options import ReadOptions
from ensemblist.tables.table import Table

# It would otherwise print a warning for every empty column.
logging.getLogger("fastexcel").setLevel(logging.ERROR)


def read_workbook(content: bytes, options: ReadOptions) -> Table:
    try:
        workbook = fastexcel.read_excel(content)
        sheet, head = _choose_sheet(workbook, options)
        layout = find_layout([[cell or "" for cell in row] for row in head.rows()], options)
        frame = _load(workbook, sheet, skip_rows=layout.n_rows_above, schema_sample_rows=None)
    except fastexcel.FastExcelError as error:
        raise InputError(
            "The workbook cannot be read: it is damaged or has a password. Save it again."
        ) from error
    frame = pl.DataFrame(dict(zip(layout.names, map(_as_shown, frame), strict=False)))
    first_row = layout.n_rows_above + 1
    kept, notes = data_rows(frame, layout, first_row, is_last=True)
    if options.sheet is None and len(workbook.sheet_names) > 1:
        notes.insert(0, f"Read the sheet {sheet!r}. --sheet picks another.")
    return Table(frame[kept], layout.notes + notes, options, row_numbers=kept + first_row)


def _choose_sheet(workbook: Any, options: ReadOptions) -> tuple[str, pl.DataFrame]:
    """The sheet and its first rows. Unasked, it is the first that is more than a cover page."""
    names: list[str] = workbook.sheet_names
    if options.sheet is not None:
        if options.sheet not in names:
            hint = suggest(options.sheet, names)
            raise InputError(f"The workbook has no sheet {options.sheet!r}. {hint}")
        names = [options.sheet]
    heads = {}
    for name in names:
        n_rows = N_HEAD_ROWS + (options.skip_rows or 0)
        head = heads[name] = _load(workbook, name, skip_rows=0, n_rows=n_rows, dtypes="string")
        if head.width > 1 and head.height >= 20:
            return name, head
    return max(heads.items(), key=lambda item: item[1].height * (item[1].width - 0.9))


def _load(workbook: Any, sheet: str, **settings: Any) -> pl.DataFrame:
    frame: pl.DataFrame = workbook.load_sheet(sheet, header_row=None, **settings).to_polars()
    return frame


def _as_shown(column: pl.Series) -> pl.Series:
    """A workbook stores whole numbers as floats, and times of day as dates in 1899."""
    if column.dtype.is_float() and ((column % 1 == 0) & (column.abs() < 2**53)).all():
        return column.cast(pl.Int64)
    if column.dtype == pl.Datetime and (column.dt.year() < 1900).all():
        return column.dt.time()
    return column
