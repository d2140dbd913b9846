"""Encoded rows with their targets: what training passes from stage to stage."""

from dataclasses import dataclass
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

    def __len__(self) -> int:
        return len(self.target)

    def take(self, row_idx: Integers) -> Self:
        return type(self)(
            *(None if part is None else part[row_idx] for part in vars(self).values())
        )  # type: ignore[arg-type]
