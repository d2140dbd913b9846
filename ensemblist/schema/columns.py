"""The schema that a version stores: its input columns and its target."""

from typing import Literal

import msgspec

Task = Literal["binary", "multiclass", "regression"]
ColumnType = Literal["number", "category", "boolean", "date", "text"]
Label = bool | int | float | str

UNSEEN = -1.0
"""The code of a category that training did not see."""


class Column(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One input column, and how it enters the graph's input matrix, where missing is NaN.

    A number is itself, a boolean 0 or 1, a date its seconds since 1970, and a category its position
    in `levels + rare_levels` (commonest first). Text takes one 0/1 slot for each of `words`.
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
    refuses_missing: bool = False
    """Set where an imported model's original would raise; so is `refuses_unseen`."""
    refuses_unseen: bool = False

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
