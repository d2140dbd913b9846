"""One reader for each type of column: it turns a cell into the number that the graph takes.

Every way in ends here, so these are the value rules. The shortcuts for whole columns only skip
cells on which they are known to agree.
"""

import datetime as dt
from math import inf, nan
from typing import Any

import numpy as np

from ensemblist.arrays import Floats
from ensemblist.schema.columns import UNSEEN, Column, ColumnType
from ensemblist.values.cells import (
    MISSING_LABELS,
    MISSING_VALUES,
    TRUTHS,
    as_text,
    hash_of,
    key_of,
    plain,
)
from ensemblist.values.dates import date_from_number, is_date, parse_date, seconds_of
from ensemblist.values.numbers import LARGEST, any_number, parse_number
from ensemblist.values.words import words_of

BAD = inf
"""What a cell reads as if its column cannot take it. Training reports these; predicting refuses."""

_MOST_REMEMBERED = 4096
_LONGEST_REMEMBERED = 64
_SCALARS = (str, int, float, dt.date, dt.time)


class Reader(dict[Any, float]):
    """`reader.read(cell)` is NaN for a gap and `BAD` for a bad cell.

    `reader[cell]` is the same for a hashable cell, and remembers it, so that a repeated cell
    costs one dictionary look-up and no Python call.
    """

    expected = ""
    gaps = MISSING_VALUES

    def __init__(self, column: Column) -> None:
        self.column = column
        self.own_gaps = frozenset(map(key_of, column.missing))

    def __missing__(self, cell: Any) -> float:
        value = self.read(cell)
        if cell is None or self._is_worth_remembering(cell):
            if len(self) >= _MOST_REMEMBERED:
                self.clear()
            self[cell] = value
        return value

    def read(self, cell: Any) -> float:
        if (cell := plain(cell)) is None:
            return nan
        if not isinstance(cell, _SCALARS) or (isinstance(cell, int) and abs(cell) > LARGEST):
            return BAD
        if self.own_gaps and key_of(cell) in self.own_gaps:
            return nan
        if (value := self._value(cell)) is not None:
            return value
        return nan if key_of(cell) in self.gaps else self._unknown(cell)

    def advice(self, cell: Any) -> str:
        """A sentence on how to mend a bad cell, where what was expected does not say it all."""
        return ""

    def _value(self, cell: Any) -> float | None:
        raise NotImplementedError

    def _unknown(self, cell: Any) -> float:
        return BAD

    def _is_worth_remembering(self, cell: Any) -> bool:
        return type(cell) is str and len(cell) <= _LONGEST_REMEMBERED


class NumberReader(Reader):
    expected = "a number"

    def __init__(self, column: Column) -> None:
        super().__init__(column)
        self.sentinels = [number.value for number in map(any_number, column.missing) if number]

    def screen(self, numbers: Floats) -> Floats:
        """`read` for a whole array, which is left unchanged."""
        if self.sentinels:
            numbers = np.where(np.isin(numbers, self.sentinels), nan, numbers)
        is_bad = (numbers > LARGEST) | (numbers < -LARGEST)
        return np.where(is_bad, BAD, numbers) if is_bad.any() else numbers

    def advice(self, cell: Any) -> str:
        mark = self.column.decimal
        number = parse_number(cell, mark) if isinstance(cell, str) else None
        if number and number.unit not in ("", self.column.unit):
            return f"Training saw no {number.unit!r} here: write it on the training scale."
        if number or type(cell) in (int, float):
            return f"Numbers must be finite and within ±{LARGEST:.1e}."
        if isinstance(cell, str) and any_number(cell):
            return f"The decimal mark here is {mark!r}; --decimal sets it."
        return ""

    def _value(self, cell: Any) -> float | None:
        if isinstance(cell, str):
            number = parse_number(cell, self.column.decimal)
            if number is None or number.unit not in ("", self.column.unit):
                return _truth(cell) if self.column.is_flag else None
            cell = number.value
        elif type(cell) not in (int, float) and not (self.column.is_flag and type(cell) is bool):
            return None
        if cell in self.sentinels:
            return nan
        return float(cell) if abs(cell) <= LARGEST else BAD


class BooleanReader(Reader):
    expected = "true, false, yes, no, 1, 0"

    def _value(self, cell: Any) -> float | None:
        return _truth(cell)

    def _is_worth_remembering(self, cell: Any) -> bool:
        return cell in (0, 1) or super()._is_worth_remembering(cell)


class DateReader(Reader):
    def __init__(self, column: Column) -> None:
        super().__init__(column)
        self.is_time_only = column.date_order == "time_only"
        self.expected = "a time such as 18:30" if self.is_time_only else "a date such as 2024-01-31"

    def advice(self, cell: Any) -> str:
        if self.is_time_only or not (isinstance(cell, str) and is_date(cell)):
            return ""
        order = (self.column.date_order or "year_first").replace("_", " ")
        return f"Dates here are read {order}. Write it so, or pass --day-first or --month-first."

    def _value(self, cell: Any) -> float | None:
        if isinstance(cell, dt.date | dt.time):
            return seconds_of(cell) if isinstance(cell, dt.time) == self.is_time_only else None
        if isinstance(cell, str):
            if (seconds := parse_date(cell, self.column.date_order)) is not None:
                return seconds
            number = parse_number(cell, self.column.decimal)
            cell = number.value if number and not number.unit else nan
        return None if self.is_time_only else date_from_number(cell)


class CategoryReader(Reader):
    expected = "a label"
    gaps = MISSING_LABELS

    def __init__(self, column: Column) -> None:
        super().__init__(column)
        self._key_of = as_text if column.is_exact else key_of
        self._codes = {self._key_of(level): code for code, level in enumerate(column.levels)}
        self._rare_codes = {
            hashed: code for code, hashed in enumerate(column.rare_levels, len(column.levels))
        }

    def _value(self, cell: Any) -> float | None:
        key = self._key_of(cell)
        code = self._code(key)
        if code is None and key.isdigit() and len(key) < self.column.code_length:
            code = self._code(key.zfill(self.column.code_length))
        return None if code is None else float(code)

    def _code(self, key: str) -> int | None:
        if key in self._codes or not self._rare_codes:
            return self._codes.get(key)
        return self._rare_codes.get(hash_of(key))

    def _unknown(self, cell: Any) -> float:
        return BAD if cell in (inf, -inf) else UNSEEN

    def _is_worth_remembering(self, cell: Any) -> bool:
        # 0 and 1 are left out, because a dictionary takes them for False and True.
        is_code = type(cell) in (int, float) and 1 < cell < LARGEST
        return is_code or super()._is_worth_remembering(cell)


class TextReader(Reader):
    """Reads as 0 wherever there is text; `slots` says which words it has."""

    expected = "text"
    gaps = MISSING_LABELS

    def __init__(self, column: Column) -> None:
        super().__init__(column)
        self._slots = {hashed: slot for slot, hashed in enumerate(column.words)}

    def slots(self, cell: Any) -> list[int]:
        hashes = map(
            hash_of, () if self.own_gaps and self.read(cell) != 0 else words_of(plain(cell))
        )
        return [self._slots[hashed] for hashed in hashes if hashed in self._slots]

    def _value(self, cell: Any) -> float | None:
        return None if key_of(cell) in self.gaps else 0.0


_READERS: dict[ColumnType, type[Reader]] = {
    "number": NumberReader,
    "boolean": BooleanReader,
    "date": DateReader,
    "category": CategoryReader,
    "text": TextReader,
}


def reader_of(column: Column) -> Reader:
    return _READERS[column.type](column)


def _truth(cell: Any) -> float | None:
    truth = TRUTHS.get(key_of(cell))
    return None if truth is None else float(truth)
