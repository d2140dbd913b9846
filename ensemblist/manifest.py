"""Everything that is known about a version, bar its arrays. It holds no training row."""

from datetime import datetime
from typing import Any, Literal

import msgspec

from ensemblist.diagnostics import Diagnostics
from ensemblist.drift.reference import Reference
from ensemblist.schema.columns import Schema
from ensemblist.schema.limits import Limit

Family = Literal["base", "bagging", "boosting", "voting", "stacking"]
Figures = dict[str, float | None]
"""By metric; None where a metric is undefined on the rows."""
Interval = tuple[float, float]
"""The ends of a 95% interval."""
Verdict = Literal["better", "tied", "worse"]
"""What a paired test says of one model against another."""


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


class Gain(msgspec.Struct, frozen=True, kw_only=True):
    """What an ensemble adds to its best member, on the validation rows."""

    member: str
    error_share: float
    """The share of the member's error that the ensemble removes; negative if it adds some."""
    verdict: Verdict


class Standing(msgspec.Struct, frozen=True, kw_only=True):
    """How a model compares with the others, by the version's metric."""

    validation_intervals: dict[str, Interval] = {}
    """For the version's metric and those of a floor, as are `test_intervals`."""
    test_intervals: dict[str, Interval] = {}
    training: Figures = {}
    """On a sample of the rows that it was fitted on."""
    undefined: dict[str, str] = {}
    """Why each validation or test figure that is None is so."""
    verdict: Verdict | Literal["champion"] = "tied"
    """Against the champion."""
    lead: Interval | None = None
    """How much lower its error is than the champion's."""
    beats_baseline: bool = True
    fit: Literal["overfit", "underfit"] | None = None
    on_frontier: bool = False
    """No other model is both better and faster."""
    gain: Gain | None = None


class ModelRecord(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    recipe: Recipe
    validation: Figures
    test: Figures
    one_row_us: float
    threshold: float | None = None
    """A binary model answers the positive class above this probability."""
    standing: Standing = msgspec.field(default_factory=Standing)
    diagnostics: Diagnostics | None = None
    limits: list[Limit] = []
    """What an imported model refuses."""


class Baseline(msgspec.Struct, frozen=True, kw_only=True):
    """The score to beat: the same answer for every row."""

    description: str
    validation: Figures
    test: Figures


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
    baseline: Baseline | None = None
    error_overlap: list[list[float | None]] = []
    """The correlation of each two models' validation errors, in the order of `models`."""
    drift_reference: Reference | None = None
