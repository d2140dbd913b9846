"""Fitting a schema to rows that were saved under other conventions than its training table."""

from collections.abc import Iterable, Sequence
from math import inf

from msgspec.structs import replace

from ensemblist.errors import InputError, suggest
from ensemblist.schema.columnar import Cells
from ensemblist.schema.columns import Column
from ensemblist.tables.options import ReadOptions
from ensemblist.tables.table import Table
from ensemblist.values.cells import as_text
from ensemblist.values.dates import DateOrder, orders_shown
from ensemblist.values.numbers import DecimalMark, any_number, decimal_votes

_MOST_CELLS_CONSULTED = 2000
_FEWEST_CELLS_TO_JUDGE = 5
_USUAL_MARKS: dict[str | None, DecimalMark] = {",": ".", ";": ","}


def stated_gaps(options: ReadOptions, name: str) -> list[str]:
    """The values that the user says are missing in this column."""
    gaps = []
    for stated in map(as_text, options.missing):
        column, is_for_one, value = stated.rpartition("=")
        if not is_for_one or column.strip().casefold() == name.casefold():
            gaps.append(value)
    return gaps


def idle_gap_notes(table: Table) -> list[str]:
    """On each `--missing COLUMN=VALUE` without such a column. Retraining may lack one by right."""
    names = table.frame.columns
    known = {name.casefold() for name in names}
    stated = (as_text(gap).rpartition("=")[0].strip() for gap in table.options.missing)
    return [
        f"--missing names {name!r}, which is no column. {suggest(name, names)}"
        for name in stated
        if name and name.casefold() not in known
    ]


def stated_order(options: ReadOptions) -> DateOrder | None:
    if options.day_first is None:
        return None
    return "day_first" if options.day_first else "month_first"


def usual_mark(table: Table | None) -> DecimalMark | None:
    """Spreadsheets separate with semicolons where the comma is the decimal mark."""
    return _USUAL_MARKS.get(table.separator) if table else None


def suit_columns(
    columns: Sequence[Column], cells: Sequence[Cells], table: Table | None
) -> list[Column]:
    """The columns as these cells, of this table if any, need them read.

    An option comes first. Then, cells that can only be read another way than in training change
    the convention of all columns alike, since one program wrote them all. Cells that fit either
    way never do.
    """
    options = table.options if table else ReadOptions()
    pairs = list(zip(columns, cells, strict=True))
    numbers = [(column, _texts(own)) for column, own in pairs if column.type == "number"]
    dates = [(column, _texts(own)) for column, own in pairs if _has_order(column)]
    decimal = options.decimal or _other_mark(numbers, usual_mark(table))
    order = stated_order(options) or _other_order(dates)
    return [
        replace(
            column,
            missing=list(dict.fromkeys(column.missing + stated_gaps(options, column.name))),
            decimal=decimal if decimal and column.type == "number" else column.decimal,
            date_order=order if order and _has_order(column) else column.date_order,
        )
        for column in columns
    ]


def check_percentages(column: Column, cells: Cells) -> None:
    """Refuse a file with 0.45 where training had 45%, which is how a workbook stores it."""
    if _typical(column) <= 2:
        return
    texts = [as_text(cell) for cell in _spread(cells) if cell is not None]
    numbers = list(filter(None, map(any_number, texts)))
    are_fractions = all(abs(number.value) <= 1 and not number.unit for number in numbers)
    if are_fractions and len(set(numbers)) >= _FEWEST_CELLS_TO_JUDGE:
        raise InputError(
            f"Column {column.name!r} had percentages such as {column.example}% in training, but "
            "here it has fractions. Multiply them by 100, or write them with a % sign."
        )


def describe_changes(before: Iterable[Column], after: Iterable[Column]) -> list[str]:
    changes = {}
    for old, new in zip(before, after, strict=True):
        if old.decimal != new.decimal:
            changes["mark"] = f"Numbers were read with {new.decimal!r} as the decimal mark"
        if old.date_order and new.date_order and old.date_order != new.date_order:
            changes["order"] = f"Dates were read {new.date_order.replace('_', ' ')}"
    return [f"{change}, unlike in training." for change in changes.values()]


def _other_mark(
    numbers: list[tuple[Column, set[str]]], usual: DecimalMark | None
) -> DecimalMark | None:
    shown = {
        (mark, column.decimal) for column, texts in numbers for mark in decimal_votes(texts) if mark
    }
    marks = {mark for mark, _ in shown}
    if usual and not marks:
        for column, texts in numbers:
            _check_thousands(column, texts, usual)
    is_other = len(marks) == 1 and any(mark != stored for mark, stored in shown)
    return marks.pop() if is_other else None


def _check_thousands(column: Column, texts: set[str], usual: DecimalMark) -> None:
    """Refuse to read 1,234 as thousands where both the separator and training's scale deny it."""
    if column.decimal == usual or _typical(column) >= 100:
        return
    if doubtful := [text for text in texts if usual in text and decimal_votes([text])]:
        raise InputError(
            f"Column {column.name!r} has numbers such as {min(doubtful)!r}, whose mark may be for "
            "decimals or for thousands. Name the decimal mark with --decimal '.' or --decimal ','.",
            "ambiguous_input",
        )


def _other_order(dates: list[tuple[Column, set[str]]]) -> DateOrder | None:
    shown = {
        (orders[0], column.date_order)
        for column, texts in dates
        if len(orders := orders_shown(texts)) == 1
    }
    settled = {order for order, _ in shown}
    is_other = len(settled) == 1 and any(order != stored for order, stored in shown)
    return settled.pop() if is_other else None


def _typical(column: Column) -> float:
    return abs(column.example) if isinstance(column.example, int | float) else inf


def _has_order(column: Column) -> bool:
    return column.type == "date" and column.date_order != "time_only"


def _texts(cells: Cells) -> set[str]:
    return {cell for cell in _spread(cells) if isinstance(cell, str)}


def _spread(cells: Cells) -> Cells:
    return cells[:: len(cells) // _MOST_CELLS_CONSULTED + 1]
