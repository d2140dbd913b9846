"""Features: the graph that computes them, beside their values on the rows being learned from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ensemblist.arrays import Matrix
from ensemblist.graph.node import Node, Step
from ensemblist.graph.steps.columns import Concatenate, Select


@dataclass(frozen=True)
class Features:
    node: Node
    values: Matrix
    """What `node` gives, except that a target's mean leaves out the row's own fold."""
    names: list[str]
    n_levels: list[int]
    """For each feature: its number of category codes, or 0 for a number."""
    level_names: dict[str, list[str]] = field(default_factory=dict)
    """By feature: the names of its first codes. Rare levels have none."""

    def __len__(self) -> int:
        return len(self.names)

    def through(
        self, step: Step, names: list[str] | None = None, n_levels: list[int] | None = None
    ) -> Self:
        """What a step makes of these features: numbers, unless `n_levels` says otherwise."""
        names = self.names if names is None else names
        level_names = self.level_names if n_levels else {}
        node, values = step(self.node), step.run(np.ascontiguousarray(self.values))
        return type(self)(node, values, names, n_levels or [0] * len(names), level_names)

    def select(self, columns: Sequence[int]) -> Self:
        if list(columns) == list(range(len(self))):
            return self
        names, n_levels = [self.names[i] for i in columns], [self.n_levels[i] for i in columns]
        return self.through(Select(np.asarray(columns)), names, n_levels)

    def varying(self) -> Self:
        """Without the features that have one value and no gaps, or nothing but gaps."""
        differs = (self.values != self.values[:1]).any(axis=0)
        return self.select(np.flatnonzero(differs & ~np.isnan(self.values).all(axis=0)).tolist())


def join(*parts: Features) -> Features:
    filled = [part for part in parts if len(part)] or [parts[0]]
    if len(filled) == 1:
        return filled[0]
    return Features(
        Concatenate()(*(part.node for part in filled)),
        np.concatenate([part.values for part in filled], axis=1),
        [name for part in filled for name in part.names],
        [n for part in filled for n in part.n_levels],
        {name: levels for part in filled for name, levels in part.level_names.items()},
    )
