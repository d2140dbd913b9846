"""What the charts of a model are drawn from: its validation answers, in bins.

Counts are weighted where the rows are. Classes are in the schema's order.
"""

import msgspec


class ThresholdCurve(msgspec.Struct, frozen=True, kw_only=True):
    """The rows answered positive at each threshold, rising: ROC, precision-recall and a slider."""

    thresholds: list[float]
    true_positives: list[float]
    false_positives: list[float]
    n_positive: float
    n_negative: float


class Calibration(msgspec.Struct, frozen=True, kw_only=True):
    """By bin of the positive class's probability or, with more classes, the likeliest one's."""

    predicted: list[float]
    observed: list[float]
    counts: list[float]


class ClassFigures(msgspec.Struct, frozen=True, kw_only=True):
    """One entry for each class; None where undefined."""

    support: list[float]
    precision: list[float | None]
    recall: list[float | None]
    f1: list[float | None]


class ClassDiagnostics(msgspec.Struct, frozen=True, kw_only=True, tag="classes"):
    confusion: list[tuple[int, int, float]]
    """(true class, predicted class, count), for the 1,000 fullest cells that are not empty."""
    per_class: ClassFigures
    calibration: Calibration
    curve: ThresholdCurve | None = None
    """For two classes."""
    class_curves: dict[int, ThresholdCurve] = {}
    """For more, and the champion alone: each of the commonest classes against the rest."""


class RegressionDiagnostics(msgspec.Struct, frozen=True, kw_only=True, tag="regression"):
    """Bins are of equal width, and the outer ones take in whatever lies beyond them."""

    edges: list[float]
    """Of both the actual and the predicted value."""
    cells: list[tuple[int, int, float]]
    """(actual bin, predicted bin, count), for the cells that are not empty."""
    residual_edges: list[float]
    """Of actual less predicted."""
    residual_counts: list[float]


Diagnostics = ClassDiagnostics | RegressionDiagnostics
