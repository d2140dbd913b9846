"""Keeping only the rows of data: no empty rows, repeated headers, section titles or totals."""

import re
from itertools import chain, repeat
from math import isclose

import numpy as np
import polars as pl

from ensemblist.arrays import Flags, Integers
from ensemblist.tables.frames import nameless
from ensemblist.tables.layout import Layout
from ensemblist.tables.names import placeholder_name
from ensemblist.tables.table import name_rows
from ensemblist.values.numbers import any_number, is_number

_TOTAL = re.compile(
    r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|totale|totaal)\b:?.{0,20}"
    r"|(?:average|avg|mean|median|mittelwert|moyenne|count):?",
    re.I,
)
_ROW_COUNT = re.compile(r"\(?[\d,]+ (?:rows?|records?)\b[\w .()]*", re.I)
_MOST_FOOTER_ROWS = 10
_FEWEST_TERMS = 8


def data_rows(
    frame: pl.DataFrame, layout: Layout, first_row: int, is_last: bool
) -> tuple[Integers, list[str]]:
    """The positions of the rows to keep, and notes on the others. `is_last` ends the file."""
    is_blank, is_header = _blank_and_header_rows(frame, layout)
    is_kept = ~(is_blank | is_header)
    notes = [
        f"Skipped {name_rows(np.flatnonzero(is_skipped) + first_row)}: {what}."
        for is_skipped, what in ((is_blank, "empty"), (is_header, "the header again"))
        if is_skipped.any()
    ]
    if frame.width > 1:  # A lone cell above a repeated header is that section's title.
        for idx in np.flatnonzero(is_header).tolist():
            idx -= 1 + int(idx > 0 and is_blank[idx - 1])
            if idx >= 0 and len(_filled(frame, idx)) == 1:
                is_kept[idx] = False
    kept = np.flatnonzero(is_kept)
    if is_last and (n_footer := _count_footer_rows(frame, kept)):
        notes.append(f"Skipped {name_rows(kept[-n_footer:] + first_row)}: totals or notes.")
        kept = kept[:-n_footer]
    return kept, notes


def without_empty_margins(frame: pl.DataFrame) -> pl.DataFrame:
    """Drop the columns that have neither a name nor a value."""
    return pl.DataFrame(
        {
            column.name: column
            for idx, column in enumerate(frame)
            if column.name not in ("", placeholder_name(idx)) or not _is_empty(column)
        }
    )


def _is_empty(column: pl.Series) -> bool:
    return not column.dtype.is_nested() and len(column) > 0 and (_stripped(column) == "").all()


def _blank_and_header_rows(frame: pl.DataFrame, layout: Layout) -> tuple[Flags, Flags]:
    names = chain(layout.header, repeat(""))
    is_blank = _may_be_blank_or_name(nameless(frame.to_series()), "".join(layout.header[:1]))
    is_header, in_doubt = is_blank.copy(), np.flatnonzero(is_blank)
    # Each column is only looked at in the rows that those before it leave in doubt.
    for column, name in zip(frame, names, strict=False):
        texts = _stripped(nameless(column)[in_doubt])
        is_blank[in_doubt] &= (texts == "").to_numpy()
        is_header[in_doubt] &= (texts == name).to_numpy()
        if not len(in_doubt := np.flatnonzero(is_blank | is_header)):
            break
    return is_blank, is_header & ~is_blank


def _may_be_blank_or_name(column: pl.Series, name: str) -> Flags:
    """False where a cell starts with neither padding nor the name. Quicker than stripping."""
    texts = column.cast(pl.String)
    is_other = texts.is_between(pl.lit("!"), pl.lit("~"))
    if name:
        is_other &= ~texts.str.starts_with(name)
    return (~is_other).fill_null(True).to_numpy(writable=True)


def _stripped(column: pl.Series) -> pl.Series:
    return nameless(column).cast(pl.String).str.strip_chars().fill_null("")


def _count_footer_rows(frame: pl.DataFrame, kept: Integers) -> int:
    n_footer = 0
    for n_from_end in range(1, min(_MOST_FOOTER_ROWS, len(kept) - 1) + 1):
        idx = int(kept[-n_from_end])
        cells = _filled(frame, idx)
        is_note = len(cells) == 1 and frame.width > 1 and _is_note(frame, idx, kept)
        if not (is_note or _is_total(frame, idx, cells) or _is_bare_sum(frame, idx, cells)):
            break
        n_footer = n_from_end
    return n_footer


def _is_note(frame: pl.DataFrame, idx: int, kept: Integers) -> bool:
    """Whether a row with one cell is a remark, rather than data with many gaps."""
    cell = frame.item(idx, 0)
    if not isinstance(cell, str):
        return False
    if _ROW_COUNT.fullmatch(cell.strip()):
        return True
    if is_number(cell):
        return False
    is_set_apart = kept[-1] - kept[-min(len(kept), _MOST_FOOTER_ROWS)] >= _MOST_FOOTER_ROWS
    is_remark = cell.startswith(("```", "#", "*", "(", "©", "\x1a")) or ": " in cell
    return bool(is_remark or (is_set_apart and " " in cell.strip()))


def _is_total(frame: pl.DataFrame, idx: int, cells: list[str]) -> bool:
    if not (_TOTAL.fullmatch(cells[0]) and all(map(is_number, cells[1:]))):
        return False
    # "Total" may be an ordinary level, which then comes earlier too.
    labels = next(column for column in frame if str(column[idx]).strip() == cells[0])
    return len(cells) > 1 and cells[0] not in _stripped(labels.head(idx))


def _is_bare_sum(frame: pl.DataFrame, idx: int, cells: list[str]) -> bool:
    """A total with no label: gaps and numbers, of which one adds up its column."""
    if len(cells) == frame.width or not all(map(is_number, cells)):
        return False
    return any(_ends_in_sum(column.head(idx + 1)) for column in frame if column[idx] is not None)


def _ends_in_sum(column: pl.Series) -> bool:
    def values(cells: pl.Series) -> list[float]:
        numbers = filter(None, map(any_number, _stripped(cells)))
        return [number.value for number in numbers if number.value]

    # The last few cells clear most columns, which saves reading them twice.
    near = values(column.tail(4 * _FEWEST_TERMS))
    if len(near) <= _FEWEST_TERMS or not values(column.tail(1)):
        return False
    if near[-1] < 0.999 * sum(near[:-1]):
        return False
    *terms, last = values(column)
    return isclose(last, sum(terms), rel_tol=1e-4)


def _filled(frame: pl.DataFrame, idx: int) -> list[str]:
    cells = (str(cell).strip() for cell in frame.row(idx) if cell is not None)
    return list(filter(None, cells))
