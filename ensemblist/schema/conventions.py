"""Fitting a schema to rows that were saved under other conventions than its training table."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ensemblist.errors import InputError
from ensemblist.schema.columnar import Cells
from ensemblist.schema.columns import Column, DateOrder
from ensemblist.schema.values.cells import as_text
from ensemblist.schema.values.dates import orders_shown
from ensemblist.schema.values.numbers import decimal_votes, parse_number
from ensemblist.tables.options import DecimalMark, ReadOptions

_MOST_CELLS_CONSULTED = 2000
_FEWEST_CELLS_TO_JUDGE = 5


def stated_gaps(options: ReadOptions, name: str) -> list[str]:
    """The values that the user says are missing in this column."""
    gaps = []
    for stated in map(as_text, options.missing):
        column, is_for_one, value = stated.rpartition("=")
        if not is_for_one or column.strip().casefold() == name.casefold():
            gaps.append(value)
    return gaps


def stated_order(options: ReadOptions) -> DateOrder | None:
    if options.day_first is None:
        return None
    return "day_first" if options.day_first else "month_first"


def suit_columns(
    columns: Sequence[Column], cells: Sequence[Cells], options: ReadOptions
) -> list[Column]:
    """The columns as these cells need them read.

    An option comes first. Then, cells that can only be read another way than in training change
    the convention of all columns alike, since one program wrote them all. Cells that fit either
    way never do.
    """
    marks: Counter[DecimalMark | None] = Counter()
    other_marks, orders, other_orders = set(), set(), set()
    for column, column_cells in zip(columns, cells, strict=True):
        if column.type == "number":
            votes = decimal_votes(_texts(column_cells))
            marks += votes
            other_marks |= {mark for mark in votes if mark not in (None, column.decimal)}
        elif _has_order(column) and len(shown := orders_shown(_texts(column_cells))) == 1:
            orders.add(shown[0])
            other_orders |= {shown[0]} - {column.date_order}
    is_one_mark = not (marks["."] and marks[","])
    decimal = options.decimal or (other_marks.pop() if other_marks and is_one_mark else None)
    order = stated_order(options) or (orders.pop() if other_orders and len(orders) == 1 else None)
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
    if len(cells) < _FEWEST_CELLS_TO_JUDGE or not (
        isinstance(column.example, float | int) and column.example > 2
    ):
        return
    texts = [as_text(cell) for cell in _spread(cells) if cell is not None]
    numbers = list(
        filter(None, (parse_number(text, ".") or parse_number(text, ",") for text in texts))
    )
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


def _has_order(column: Column) -> bool:
    return column.type == "date" and column.date_order != "time_only"


def _texts(cells: Cells) -> set[str]:
    return {cell for cell in _spread(cells) if isinstance(cell, str)}


def _spread(cells: Cells) -> Cells:
    return cells[:: len(cells) // _MOST_CELLS_CONSULTED + 1]
