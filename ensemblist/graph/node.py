"""Steps, and the nodes that wire them together: `Link("sigmoid")(trees(Node.input(12)))`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, NamedTuple, Self, dataclass_transform

import numpy as np

from ensemblist.arrays import Indices, Layout, Matrix


class InvalidStepError(ValueError):
    """A step's arrays do not fit each other or its inputs."""


def require(holds: object, what: str) -> None:
    if not holds:
        raise InvalidStepError(f"expected {what}")


def require_indices(indices: Indices, bound: int, what: str) -> None:
    require(((indices >= 0) & (indices < bound)).all(), f"{what} from 0 to {bound - 1}")


@dataclass_transform(frozen_default=True, eq_default=False)
class Step(ABC):
    """A pure function of matrices, row by row. A subclass's fields are all that is stored of it.

    Fields are arrays, annotated from `ensemblist.arrays`, or plain JSON values. Anything derived
    for speed belongs in a `cached_property`.
    """

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, repr=False)(cls)

    def __post_init__(self) -> None:
        for name, layout in self.layouts().items():
            # Read-only, since kernels trust what was checked; a view, so the caller's is not.
            array = np.require(getattr(self, name), layout.dtype, ["C", "A"]).view()
            require(array.ndim == layout.ndim, f"{name} to have {layout.ndim} dimension(s)")
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    @classmethod
    @cache
    def field_types(cls) -> dict[str, Any]:
        return {field.name: field.type for field in fields(cls)}  # type: ignore[arg-type]

    @classmethod
    @cache
    def layouts(cls) -> dict[str, Layout]:
        """The fields that are arrays."""
        return {
            name: mark
            for name, annotation in cls.field_types().items()
            for mark in getattr(annotation, "__metadata__", ())
            if isinstance(mark, Layout)
        }

    def field_values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.field_types()}

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        # Steps travel from training workers; what is cached stays behind.
        return type(self), tuple(self.field_values().values())

    @abstractmethod
    def check(self, *widths: Any) -> int:
        """Check every shape and index against the inputs' widths; return the output's width."""

    @abstractmethod
    def run(self, *inputs: Any) -> Matrix:
        """Compute the output, given one `Matrix` for each input. The inputs are left unchanged."""

    def __call__(self, *inputs: "Node") -> "Node":
        return Node(self, inputs, self.check(*(node.width for node in inputs)))


@dataclass(frozen=True, eq=False)
class Node:
    """A matrix of `width` columns: a step's output or, with no step, the graph's input."""

    step: Step | None
    inputs: tuple["Node", ...]
    width: int

    @classmethod
    def input(cls, width: int) -> Self:
        return cls(None, (), width)


class Output(NamedTuple):
    """Where one model's answers are in the graph."""

    scores: Node
    """One probability for each class, or the one value of a regression."""
    labels: Node | None = None
    """The class's index, for a model whose label is not simply its likeliest class."""

    @property
    def nodes(self) -> list[Node]:
        return [node for node in self if node is not None]


def in_order(ends: Iterable[Node]) -> list[Node]:
    """Every node that `ends` need, once each, inputs before the nodes that read them."""
    ordered: dict[Node, None] = {}
    waiting = list(ends)[::-1]
    while waiting:
        if unmet := [node for node in waiting[-1].inputs if node not in ordered]:
            waiting.extend(unmet[::-1])
        else:
            ordered[waiting.pop()] = None
    return list(ordered)
