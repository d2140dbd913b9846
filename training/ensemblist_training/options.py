"""What a user can ask of a training run. The command, `ensemblist.train` and a config share it."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from ensemblist.schema.columns import ColumnType, Label, Task
from ensemblist.tables.options import ReadOptions

Positive = Annotated[float, Meta(gt=0, le=1e12)]
Share = Annotated[float, Meta(ge=0, le=1)]
Rebalance = Literal["weights", "undersample", "smote"]


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A group of options, and a table of a config file."""


class ColumnOptions(Section, frozen=True, kw_only=True):
    """What each column is for."""

    target: str
    task: Task | None = None
    positive_class: Label | None = None
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    ignore: list[str] = []
    use: list[str] = []
    """Features to keep even though they look like an id, an entity or a copy of the target."""
    types: dict[str, ColumnType] = {}
    split_duplicates: bool = False
    """Let equal rows fall on both sides of a split."""
    reading: ReadOptions = ReadOptions()


class Goal(Section, frozen=True, kw_only=True):
    """What makes one model better than another."""

    metric: str | None = None
    floor: dict[str, Share] = {}
    """What a binary model's threshold must hold, such as `{"precision": 0.9}`."""
    false_positive_cost: Positive | None = None
    false_negative_cost: Positive | None = None
    max_latency_us: Positive | None = None


class SplitOptions(Section, frozen=True, kw_only=True):
    validation: Annotated[float, Meta(gt=0, lt=1)] | None = None
    """A share of the file that is never trained on; so is `test`."""
    test: Annotated[float, Meta(gt=0, lt=1)] | None = None
    folds: Annotated[int, Meta(ge=2, le=100)] | None = None


class Span(Section, frozen=True, kw_only=True):
    """Numbers for a random search to draw from; whole ones if both ends are whole."""

    low: int | float
    high: int | float
    log: bool = False


class ModelOptions(Section, frozen=True, kw_only=True, omit_defaults=True):
    method: str | None = None
    """By default, the method that the model's name is or starts with."""
    settings: dict[str, Any] = {}
    """The method's, or those of a stack's meta-model."""
    search: dict[str, Annotated[list[Any], Meta(min_length=1)] | Span] = {}
    trials: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    """Try this many at random, instead of the whole grid."""
    derived_features: bool = False
    members: list[str] = []
    weights: list[Annotated[float, Meta(ge=0, le=1e12)]] = []
    meta: str | None = None
    passthrough: bool = False


class RunOptions(Section, frozen=True, kw_only=True):
    columns: ColumnOptions
    goal: Goal = Goal()
    splits: SplitOptions = SplitOptions()
    models: dict[str, ModelOptions] = {}
    """Empty for the default run, and with the key "all" for every method that applies."""
    budget: Positive = 60.0
    seed: Annotated[int, Meta(ge=0, lt=2**30)] = 0
    rebalance: Rebalance | None = None
