"""Everything that is known about a version, bar its arrays. It holds no training row."""

from datetime import datetime
from typing import Any, Literal

import msgspec

from ensemblist.schema.columns import Schema

Family = Literal["base", "bagging", "boosting", "voting", "stacking"]
Figures = dict[str, float | None]
"""By metric; None where a metric is undefined on the rows."""


class Recipe(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How a model was made."""

    method: str
    family: Family
    settings: dict[str, Any] = {}
    members: dict[str, float | None] = {}
    """An ensemble's members, with their weights where it has any."""
    training_seconds: float = 0.0
    holds_training_rows: bool = False
    out_of_bag: Figures = {}
    rules: list[str] = []
    """A rule list, in words."""
    learning_curve: list[tuple[int, float]] = []
    """The validation loss after so many rounds."""
    search: list[dict[str, Any]] = []
    """Each setting that a search tried, with its score."""


class ModelRecord(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    recipe: Recipe
    validation: Figures
    test: Figures
    one_row_us: float
    threshold: float | None = None
    """A binary model answers the positive class above this probability."""


class DataRecord(msgspec.Struct, frozen=True, kw_only=True):
    sha256: str
    n_rows: int
    n_validation_rows: int
    n_test_rows: int
    validation_method: str
    """In words, such as "5 stratified folds"."""
    refit: bool
    """Whether the published models were refit on all rows after they were scored."""


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    created: datetime
    origin: Literal["trained", "imported"]
    schema: Schema
    metric: str
    champion: str
    models: list[ModelRecord]
    """Best first."""
    data: DataRecord
    settings: dict[str, Any]
    """The run's options and config, which `retrain` repeats."""
    libraries: dict[str, str]
    notes: list[str]
    """What the run decided, skipped or wants the reader to know."""
