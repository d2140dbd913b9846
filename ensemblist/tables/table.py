"""A table as it was found: named columns whose cells have not been interpreted yet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ensemblist.arrays import Integers
from ensemblist.errors import InputError
from ensemblist.tables.names import find_name
from ensemblist.tables.options import ReadOptions

if TYPE_CHECKING:
    import polars as pl

MOST_ROWS_LISTED = 10


@dataclass(frozen=True, eq=False)
class Table:
    frame: "pl.DataFrame"
    notes: list[str] = field(default_factory=list)
    """What was skipped or assumed on the way, in sentences for the user."""
    options: ReadOptions = field(default_factory=ReadOptions)
    separator: str | None = None
    """Set for delimited text, where every cell is a string just as the file has it."""
    row_numbers: Integers | None = None
    """Each row's number in its file, as a spreadsheet shows it. A frame's rows count from 0."""
    categories: frozenset[str] = frozenset()
    """The columns that the source declares to be categories, even if they hold numbers."""

    def __len__(self) -> int:
        return self.frame.height

    def column(self, name: str) -> "pl.Series":
        """The column that a user means by `name`, whatever its padding or letter case."""
        return self.frame.get_column(find_name(name, self.frame.columns))

    def row_number(self, row_idx: int) -> int:
        return row_idx if self.row_numbers is None else int(self.row_numbers[row_idx])


def name_rows(numbers: Sequence[int] | Integers, n_rows: int | None = None) -> str:
    """Such as "rows 7, 9 and 12 more". `n_rows` is for when `numbers` are only the first."""
    listed = numbers[:MOST_ROWS_LISTED]
    n_more = (n_rows or len(numbers)) - len(listed)
    text = f"{'row' if len(numbers) == 1 else 'rows'} {', '.join(map(str, listed))}"
    return f"{text} and {n_more:,} more" if n_more else text


def check_lengths(rows: Sequence[Any], n_cells: int) -> None:
    if set(map(type, rows)) <= {list, tuple} and set(map(len, rows)) <= {n_cells}:
        return
    for row_idx, row in enumerate(rows):
        if not isinstance(row, list | tuple | np.ndarray) or len(row) != n_cells:
            raise InputError(f"Row {row_idx} must be a list of {n_cells} values, one a column.")
