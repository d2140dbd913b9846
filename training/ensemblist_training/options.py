"""What a user can ask of a training run. The command, `ensemblist.train` and a config share it."""

from typing import Annotated, Literal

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
