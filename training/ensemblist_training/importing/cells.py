"""What a pipeline makes of each column, as expressions over the input.

A category has no code until every model has said which levels it knows, so expressions speak of
the values themselves. `linking` turns them into steps once the schema is settled.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import DTypeLike

from ensemblist.errors import CompileError
from ensemblist.graph.node import Node
from ensemblist.graph.steps.formulas import Operation


@dataclass(eq=False)
class Input:
    """A column as the original takes it, and what compiling finds out about its use."""

    name: str
    given: Callable[[], list[Any]]
    """Its distinct values in the data, as text or as numbers."""
    is_read: bool = False
    is_number: bool = False
    """Something computes with it, as opposed to looking it up."""
    known: dict[Any, None] = field(default_factory=dict)
    """The values that something looks up. None is one, in a model that met its gaps as None."""
    passed_as: Literal["category", "text"] | None = None
    """How a booster that handles the column's categories itself wants them in a frame."""


@dataclass(frozen=True, eq=False)
class Part:
    """One column of a node."""

    node: Node
    column_idx: int


@dataclass(frozen=True, eq=False)
class Formula:
    operation: Operation
    operands: tuple["Cell", ...]
    table: Sequence[float] = ()


@dataclass(frozen=True, eq=False)
class Replaced:
    """`new` in place of `old`, which is NaN for a gap. Either can be text."""

    source: "Cell"
    old: Any
    new: Any


@dataclass(frozen=True, eq=False)
class Mapped:
    source: "Cell"
    table: Mapping[Any, float]
    missing: float
    other: float


Cell = Input | Part | Formula | Replaced | Mapped | float


def is_gap(value: Any) -> bool:
    """Whether a value is NaN or pandas' NA. None is a category like any other to scikit-learn."""
    return type(value).__name__ == "NAType" or (
        isinstance(value, float | np.floating) and math.isnan(value)
    )


def plain(value: Any) -> Any:
    """The value as Python's own type, with any gap as NaN."""
    if is_gap(value):
        return math.nan
    return value.item() if isinstance(value, np.generic) else value


def calculate(operation: Operation, *operands: Cell, table: Iterable[float] = ()) -> Formula:
    return Formula(operation, tuple(map(as_number, operands)), list(table))


def as_number(cell: Cell) -> Cell:
    if isinstance(cell, Input):
        cell.is_number = True
    elif isinstance(cell, Replaced):
        try:
            old, new = float(math.nan if cell.old is None else cell.old), float(cell.new)
        except (TypeError, ValueError):
            raise CompileError(
                f"It needs numbers, but an imputer before it puts {cell.new!r} for {cell.old!r}. "
                "Put an encoder after the imputer."
            ) from None
        is_old = calculate(Operation.EQUAL, cell.source, old)
        return calculate(Operation.WHERE, is_old, new, cell.source)
    return cell


def look_up(cell: Cell, pairs: Iterable[tuple[Any, float]], other: float) -> Mapped:
    """The number that is paired with the cell's value, or `other`. NaN can be paired too."""
    # Every gap is the one object `math.nan`, which a dictionary finds by identity.
    table = {plain(value): float(number) for value, number in pairs}
    while isinstance(cell, Replaced):
        table[cell.old] = table.get(cell.new, other)
        cell = cell.source
    missing = table.pop(math.nan, other)
    if isinstance(cell, Input):
        cell.known |= dict.fromkeys(table)
    return Mapped(cell, table, missing, other)


@dataclass(frozen=True, eq=False)
class Deferred(Node):
    """Stands for the node that will compute `cells`."""

    cells: tuple[Cell, ...]


@dataclass(frozen=True)
class Frame:
    """What one stage of a pipeline hands to the next."""

    cells: tuple[Cell, ...]
    dtype: DTypeLike = np.float64
    is_sparse: bool = False

    @classmethod
    def of(cls, node: Node, dtype: DTypeLike = np.float64) -> Self:
        return cls(tuple(Part(node, i) for i in range(node.width)), dtype)

    @classmethod
    def joined(cls, frames: Sequence[Self]) -> Self:
        return cls(
            tuple(cell for frame in frames for cell in frame.cells),
            np.result_type(np.bool_, *(frame.dtype for frame in frames)),
            any(frame.is_sparse for frame in frames),
        )

    @property
    def is_single(self) -> bool:
        return bool(np.dtype(self.dtype) == np.float32)

    def with_cells(self, cells: Iterable[Cell]) -> Self:
        return replace(self, cells=tuple(cells))

    def select(self, column_idx: Iterable[int]) -> Self:
        return self.with_cells(self.cells[i] for i in column_idx)

    def read(self) -> Self:
        """Note that the original looks at these columns, rather than passing them on."""
        for cell in self.cells:
            if isinstance(cell, Input):
                cell.is_read = True
        return self

    def rounded(self, constants: Any) -> Any:
        """Constants as they are once cast to this frame's type."""
        return np.asarray(constants, np.float32 if self.is_single else np.float64).astype(
            np.float64
        )

    def computed(self, cells: Iterable[Cell]) -> Self:
        """The results of arithmetic on this frame, which scikit-learn keeps in float32 if it is."""
        if self.is_single:
            return self.with_cells(calculate(Operation.SINGLE, cell) for cell in cells)
        return replace(self, cells=tuple(cells), dtype=np.float64)

    def apply(self, operation: Operation, constants: Any) -> Self:
        """Combine each column with its constant, or all of them with the same one."""
        each = np.broadcast_to(constants, len(self.cells)).astype(np.float64).tolist()
        return self.computed(map(partial(calculate, operation), self.cells, each))

    def node(self) -> Node:
        return Deferred(None, (), len(self.cells), tuple(map(as_number, self.read().cells)))
