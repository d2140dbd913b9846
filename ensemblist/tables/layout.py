"""Finding the header among a file's first rows, below any titles and export details."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from ensemblist.errors import InputError
from ensemblist.tables.limits import check_width
from ensemblist.tables.names import placeholder_name, tidy_names
from ensemblist.tables.options import ReadOptions
from ensemblist.tables.table import name_rows
from ensemblist.values.cells import MISSING_VALUES
from ensemblist.values.dates import is_date
from ensemblist.values.numbers import is_number

Row = list[str]

N_HEAD_ROWS = 100
_MOST_COLUMNS_CONSULTED = 60
_N_ROWS_CONSULTED = 12
_RULE = re.compile(r"[-=+: ]*")


class Layout(NamedTuple):
    names: list[str]
    header: Row
    """The header's cells as written, to know it if it comes again. Empty if there is none."""
    n_rows_above: int
    """The rows before the first row of data."""
    notes: list[str]


def find_layout(head: list[Row], options: ReadOptions) -> Layout:
    """`head` is the file's first rows, empty ones included."""
    check_width(max(map(len, head), default=0))
    rows = [[cell.strip() for cell in row] for row in head]
    n_skipped = options.skip_rows or 0
    rows[:n_skipped] = [[]] * min(n_skipped, len(rows))
    if n_skipped and not any(map(any, rows)):
        raise InputError(f"The file has nothing below row {n_skipped}. Check --skip-rows.")
    if not any(map(any, rows)):
        raise InputError("The file is empty: it has no header and no rows. Check the export.")
    typed = _typed_columns(rows)
    has_header = not options.names if options.header is None else options.header
    if options.skip_rows is None:
        start = _find_start(rows, typed if has_header else [])
    else:
        start = next(idx for idx, row in enumerate(rows) if any(row))
    notes = (
        [f"Skipped {name_rows(range(1, start + 1))}: above the table."]
        if any(map(any, rows[:start]))
        else []
    )
    header, below = rows[start], [row for row in rows[start + 1 :] if any(row)]

    if not has_header:
        if options.header is None and typed and _is_wordy(header, typed):
            has_header = True  # --names was given for a file that has names of its own.
        else:
            width = max(map(_extent, [header, *below]))
            return Layout(_stated_names(options, width), [], start, notes)
    elif options.header is None and _looks_like_data(header, below, typed):
        raise InputError(
            f"The file seems to have no header row: row {start + 1} looks like data. Name the "
            "columns with --names A,B,C, or pass --no-header to call them column_1, column_2 and "
            "so on. If that row does hold the names, pass --header.",
            "no_header",
        )
    n_rows_above = start + 1
    if below and below[0] is rows[start + 1] and (what := _why_no_data(below[0], typed)):
        notes.append(f"Skipped row {start + 2}: {what}.")
        n_rows_above += 1
    if len(below) > 1 and all(
        len(row) == len(header) + 1 and row[0] == str(number) for number, row in enumerate(below, 1)
    ):
        header = ["", *header]  # R names its row numbers with no field at all.
    names = _stated_names(options, _extent(header)) if options.names else tidy_names(header)
    return Layout(names, header, n_rows_above, notes)


def _stated_names(options: ReadOptions, width: int) -> list[str]:
    if options.names and len(options.names) != width:
        raise InputError(
            f"--names gives {len(options.names)} names, but the table has {width} columns."
        )
    return tidy_names(options.names or map(placeholder_name, range(width)))


def _find_start(rows: list[Row], typed: list[int]) -> int:
    filled = [row for row in rows if any(row)]
    # The lower rows are surely the table's. Gaps make some look narrow, so take a full one.
    width = max(map(_n_filled, filled[len(filled) // 2 :]))
    n_fields = Counter(map(len, filled[len(filled) // 2 :])).most_common(1)[0][0]

    def is_wide(row: Row) -> bool:
        if row and row[0].startswith("#") and len(row) != n_fields:
            return False
        return 2 * _n_filled(row) > width or (width == len(row) == 2 and bool(row[1]))

    wide = [idx for idx, row in enumerate(rows) if is_wide(row)] or [rows.index(filled[0])]
    start = wide[0]
    # Export details and group names are words too, but the names are more, or set apart.
    for idx in wide[1:_N_ROWS_CONSULTED] if typed else []:
        row, above = rows[idx], rows[start:idx]
        if any(map(_is_value, row[:_MOST_COLUMNS_CONSULTED])) or not _is_wordy(row, typed):
            continue
        is_fuller = all(_n_different(other) < _n_different(row) for other in above)
        is_set_apart = not any(above[-1]) and set(filter(None, row)).isdisjoint(above[0])
        is_below_data = len(above) > 1 and _is_wordy(above[0], typed) and any(above[-1])
        if is_set_apart or (is_fuller and not is_below_data):
            start = idx
    return start


def _typed_columns(rows: list[Row]) -> list[int]:
    """The columns in which the lower rows hold numbers or dates."""
    filled = [row for row in rows if any(row)]
    lower = filled[max(1, len(filled) // 2) :][:_N_ROWS_CONSULTED]
    typed = []
    for idx in range(min(max(map(len, filled)), _MOST_COLUMNS_CONSULTED)):
        cells = [row[idx] for row in lower if idx < len(row) and not _is_gap(row[idx])]
        if sum(map(_is_value, cells)) > 0.6 * len(cells):
            typed.append(idx)
    return typed


def _looks_like_data(row: Row, below: list[Row], typed: list[int]) -> bool:
    filled = [idx for idx in typed if idx < len(row) and row[idx]]
    cells = [row[idx] for idx in filled]
    # A month above a column of numbers is its name.
    values = [
        row[idx]
        for idx in filled
        if _is_value(row[idx]) and (is_number(row[idx]) or _has_dates(below, idx))
    ]
    n_words = sum(not _is_gap(cell) for cell in cells) - len(values)
    if n_words > len(values):
        return False
    if values:
        return not _are_numbered_names(values, is_beside_words=n_words > 0)
    # With only words to go by, data shows by coming again further down its column.
    return any(
        cell and cell == name
        for other in below
        if other != row or len(row) == 1
        for cell, name in zip(other[:_MOST_COLUMNS_CONSULTED], row, strict=False)
    )


def _has_dates(rows: list[Row], column_idx: int) -> bool:
    return any(is_date(row[column_idx]) for row in rows if column_idx < len(row))


def _are_numbered_names(cells: Row, is_beside_words: bool) -> bool:
    """Years, or the 0, 1, 2 that pandas gives to columns with no names."""
    if not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
        return False
    numbers = list(map(int, cells))
    steps = {second - first for first, second in pairwise(numbers)}
    if is_beside_words:
        return len(steps) <= 1 and 0 not in steps
    are_years = len(steps) == 1 and 0 not in steps and all(1900 <= n <= 2100 for n in numbers)
    return are_years or (len(numbers) > 2 and numbers == list(range(len(numbers))))


def _why_no_data(row: Row, typed: list[int]) -> str | None:
    """What the row right below the header is instead, if anything."""
    if _is_units_row(row, typed):
        return "units or descriptions"
    return "a line under the header" if _is_rule(row) else None


def _is_units_row(row: Row, typed: list[int]) -> bool:
    cells = [row[idx] for idx in typed if idx < len(row)]
    n_words = sum(not _is_gap(cell) for cell in cells)
    is_alone = n_words == sum(not _is_gap(cell) for cell in row) == 1 and len(row) > 1
    return (n_words >= 2 or is_alone) and not any(map(_is_value, cells))


def _is_rule(row: Row) -> bool:
    """The dashes that database clients and Markdown draw. One or two are a gap."""
    return all(map(_RULE.fullmatch, row)) and any(len(cell) > 2 for cell in row)


def _is_wordy(row: Row, typed: list[int]) -> bool:
    """Whether the row has words in most columns where the rows of data have values."""
    cells = [row[idx] for idx in typed if idx < len(row) and row[idx]]
    return 2 * sum(not _is_gap(cell) and not _is_value(cell) for cell in cells) > len(cells)


def _is_value(cell: str) -> bool:
    # "1st" and "2nd" would pass as numbers with units.
    return (is_number(cell) and (" " in cell or not cell[-1].isalpha())) or is_date(cell)


def _is_gap(cell: str) -> bool:
    return cell.lower() in MISSING_VALUES


def _n_filled(row: Row) -> int:
    return len(row) - row.count("")


def _n_different(row: Row) -> int:
    return len(set(row[1:]) - {""}) + 1


def _extent(row: Row) -> int:
    return max((idx + 1 for idx, cell in enumerate(row) if cell), default=0)
