"""The columns that shape splits and scores instead of being learned from."""

import numpy as np

from ensemblist.arrays import Flags, Floats, Integers
from ensemblist.errors import InputError
from ensemblist.schema.infer import keys_of, numbers_of
from ensemblist.tables.table import Table


def read_weights(table: Table, name: str, counted: Flags) -> Floats:
    """Scaled to a mean of 1 over the `counted` rows, so that their unit changes no model."""
    weights = numbers_of(table, name)
    _refuse_first(table, name, counted & ~(weights >= 0), "a weight of 0 or more")
    if not weights[counted].any():
        raise InputError(f"Every weight in column {name!r} is 0. Check --weight.")
    weights /= weights[counted].max()
    return weights / float(weights[counted].mean())


def read_times(table: Table, name: str, counted: Flags) -> Floats:
    times = numbers_of(table, name)
    _refuse_first(table, name, counted & np.isnan(times), "a date or a number to order it by")
    return times


def read_groups(table: Table, name: str) -> Integers:
    """A row with an empty cell is a group of its own."""
    keys = keys_of(table, name)
    return np.where(keys < 0, keys.max() + 1 + np.arange(len(keys)), keys)


def _refuse_first(table: Table, name: str, is_bad: Flags, needed: str) -> None:
    if is_bad.any():
        row_idx = int(is_bad.argmax())
        cell = table.column(name)[row_idx]
        found = "is empty" if cell in (None, "") else f"has {str(cell)[:60]!r}"
        raise InputError(
            f"Row {table.row_number(row_idx)} needs {needed}, but its column {name!r} {found}. "
            f"Correct or remove such rows ({is_bad.sum():,} in all)."
        )
