"""What is sent to a worker, and what comes back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ensemblist.arrays import Integers, Matrix
from ensemblist.graph.node import Node
from ensemblist.manifest import Figures
from ensemblist.schema.columns import Schema
from ensemblist_training.methods.learner import Learner
from ensemblist_training.options import Rebalance
from ensemblist_training.rows import Rows
from ensemblist_training.splits import Split


@dataclass(frozen=True, kw_only=True)
class Workload:
    """What all the fits of a run share. Each worker receives it once."""

    schema: Schema
    rows: Rows
    """All that a refit learns from."""
    folds: list[Split]
    test_idx: Integers
    """Rows that are in no fold."""
    rebalance: Rebalance | None
    seed: int

    @cached_property
    def validation(self) -> Rows:
        """The folds' validation rows, fold after fold."""
        return self.rows.take(np.concatenate([held_idx for _, held_idx in self.folds]))


@dataclass(frozen=True, kw_only=True, eq=False)
class FitTask:
    name: str
    learner: Learner
    fold: int | None
    """None for the refit on all rows."""
    seconds: float
    """Counted from the task's start, because a worker on another machine has another clock."""
    most_seconds: float = 0.0
    """What it may take at the very most, if its set-up proves slow."""
    rounds: int | None = None
    """Without a count, a fold stops early on its validation rows."""
    n_threads: int = 1


@dataclass(frozen=True)
class FittedModel:
    scores: Node
    rounds: int | None
    learning_curve: list[tuple[int, float]]
    rules: list[str]
    out_of_bag: Figures
    rounds_seconds: float


@dataclass(frozen=True, kw_only=True)
class FitRecord:
    model: FittedModel
    validation: Matrix
    """Empty for a refit, and so is `test`."""
    test: Matrix
    seconds: float
