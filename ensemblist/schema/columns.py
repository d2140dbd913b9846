"""The schema that a version stores: its input columns and its target."""

from typing import Literal

import msgspec

from ensemblist.values.dates import DateOrder
from ensemblist.values.numbers import DecimalMark

Task = Literal["binary", "multiclass", "regression"]
ColumnType = Literal["number", "category", "boolean", "date", "text"]
Label = bool | int | float | str

UNSEEN = -1.0
"""The code of a category that training did not see."""


class Column(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One input column, and how it enters the graph's input matrix, where missing is NaN.

    A number is itself, a boolean 0 or 1, a date its seconds since 1970, and a category its position
    in `levels + rare_levels` (commonest first). Text takes one 0/1 slot for each of `words`, and
    missing text sets none.
    """

    name: str
    type: ColumnType
    example: Label | None = None
    """A typical value as a caller would send it; not taken from any one row."""
    levels: list[str] = []
    rare_levels: list[int] = []
    """Hashes, because a rare value can identify a row."""
    words: list[int] = []
    """Hashes too."""
    missing: list[str] = []
    """What means "missing" here, besides the usual spellings."""
    damaged: list[int] = []
    """Hashes of the damaged cells that training read as missing."""
    decimal: DecimalMark = "."
    unit: str = ""
    """What may follow a number, such as `%` or `kg`. It does not scale the number."""
    is_flag: bool = False
    """A number that was always 0 or 1, and so takes true and false too."""
    date_order: DateOrder | None = None
    """How to read 01/02/03. Unset where training saw no such date."""
    code_length: int = 0
    """The length of codes with leading zeros, which spreadsheets and JSON numbers drop."""
    is_exact: bool = False
    """Levels differ only by letter case or padding, so cells must match to the letter."""

    @property
    def n_levels(self) -> int:
        return len(self.levels) + len(self.rare_levels)

    @property
    def width(self) -> int:
        return len(self.words) if self.type == "text" else 1


class Target(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Encoded as a float: the value itself, or the class's position in `classes`."""

    name: str
    task: Task
    classes: list[Label] = []
    """Sorted, with the type that they had in training."""
    positive_idx: int = 1
    """Which of two classes is the positive one."""
    written_as: Column | None = None
    """The conventions of the target's cells, where they are not the plain ones."""


class Schema(msgspec.Struct, frozen=True, kw_only=True):
    columns: list[Column]
    """Only those that the models use."""
    target: Target

    @property
    def width(self) -> int:
        return sum(column.width for column in self.columns)

    def slots(self) -> dict[str, range]:
        """Where each column lies in the graph's input matrix."""
        slots, start = {}, 0
        for column in self.columns:
            slots[column.name] = range(start, start + column.width)
            start += column.width
        return slots
