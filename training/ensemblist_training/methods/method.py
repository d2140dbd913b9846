"""What a method is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from ensemblist.arrays import Indices, Matrix
from ensemblist.manifest import Family
from ensemblist.schema.columns import Task
from ensemblist_training.rows import Rows

Encoding = Literal["codes", "native", "numeric", "filled", "scaled"]
"""The features that a method takes.

codes    numbers with gaps, and categories as codes (at most 255 levels, gaps as NaN)
native   as codes, and for a category of many levels also its mean target and its frequency
numeric  numbers with gaps; categories have become numbers
filled   as numeric, with no gaps
scaled   no gaps, numbers near the unit scale, categories one-hot
"""


@dataclass(frozen=True, kw_only=True)
class Job:
    """One fit. In `rows`, the matrix holds the features, and each class from 0 up is present."""

    rows: Rows
    task: Task
    n_levels: Indices
    """For each feature: its number of category codes, or 0 for a number."""
    feature_names: list[str]
    class_names: list[str] = field(default_factory=list)
    level_names: dict[int, list[str]] = field(default_factory=dict)
    """For a feature of codes: the names of its first, common levels."""
    settings: dict[str, Any]
    """What differs from the method's defaults, under the library's own names."""
    stopping_rows: Rows | None = None
    """Held-out rows for early stopping. A refit has none, and is told its `rounds` instead."""
    rounds: int | None = None
    deadline: float = float("inf")
    """On `time.monotonic`. A method that works in rounds returns what it has by then."""
    overtime: Callable[[], float] = float
    """Called as the rounds begin: how long they may run even if that passes the deadline."""
    seed: int = 0
    n_threads: int = 1


@dataclass(frozen=True)
class Fitted:
    estimator: Any
    """Anything that `compile_estimator` takes."""
    rounds: int | None = None
    """How many rounds, trees or epochs were kept."""
    learning_curve: list[tuple[int, float]] = field(default_factory=list)
    out_of_bag: Matrix | None = None
    """Scores for the job's rows, from the members that left them out; NaN where none did."""
    rules: list[str] = field(default_factory=list)
    rounds_seconds: float = 0.0
    """The time that went to the rounds alone, where that is known."""


@dataclass(frozen=True, kw_only=True)
class Method:
    name: str
    family: Family
    fit: Callable[[Job], Fitted]
    encoding: Encoding | Callable[[dict[str, Any]], Encoding]
    """A function where it depends on the settings, as it does on `bagging`'s base learner."""
    known_settings: Callable[[Task], set[str]]
    """The keys that a config may set."""
    tasks: tuple[Task, ...] = get_args(Task)
    extra: str | None = None
    """The optional dependency that it needs, by the name of both the extra and the module."""
    stops_early: bool = False
    """Whether it has a use for a job's stopping rows."""
    holds_training_rows: bool = False
