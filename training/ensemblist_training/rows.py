"""Encoded rows with their targets: what training passes from stage to stage."""

from dataclasses import dataclass, replace
from typing import Self

from ensemblist.arrays import Floats, Integers, Matrix


@dataclass(frozen=True)
class Rows:
    matrix: Matrix
    target: Floats
    """The value, or the class's index."""
    weights: Floats | None = None
    groups: Integers | None = None
    """Rows with the same number stay on one side of every split: an entity, or duplicates."""
    times: Floats | None = None
    """Where given, a model is only ever scored on rows later than those it learned from."""
    table_idx: Integers | None = None
    """Where each row is in the table that it came from."""

    def __len__(self) -> int:
        return len(self.target)

    def take(self, row_idx: Integers) -> Self:
        parts = {name: part[row_idx] for name, part in vars(self).items() if part is not None}
        return replace(self, **parts)

    def without_columns(self) -> Self:
        """Cheap to take from, for work that reads only targets, weights, groups and times."""
        return replace(self, matrix=self.matrix[:, :0])
