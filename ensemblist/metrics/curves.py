"""Curves, the confusion matrix and per-class figures, binned so that they give no row away."""

import numpy as np

from ensemblist.arrays import Floats, Integers
from ensemblist.diagnostics import (
    Calibration,
    ClassDiagnostics,
    ClassFigures,
    Diagnostics,
    RegressionDiagnostics,
    ThresholdCurve,
)
from ensemblist.metrics import formulas, tallies
from ensemblist.metrics.tallies import Scored

_MOST_CELLS = 1000
_MOST_CURVES = 12
_CALIBRATION_BINS = 10
_VALUE_BINS = 30
_QUANTILES_A_CLASS = 25


def diagnose(scored: Scored, threshold: float | None, *, in_full: bool) -> Diagnostics:
    """A binary curve passes through `threshold`. More classes get curves only `in_full`."""
    if scored.target.task == "regression":
        return _diagnose_regression(scored)
    curve, class_curves = None, {}
    if scored.target.task == "binary":
        curve = _curve(scored, scored.target.positive_idx, threshold)
    elif in_full:
        commonest = np.argsort(-np.bincount(scored.true_class), kind="stable")[:_MOST_CURVES]
        class_curves = {idx: _curve(scored, idx, None) for idx in sorted(commonest.tolist())}
    return ClassDiagnostics(
        confusion=_cells(scored, scored.true_class, scored.predicted_class, scored.scores.shape[1]),
        per_class=_per_class(scored),
        calibration=_calibration(scored),
        curve=curve,
        class_curves=class_curves,
    )


def _short(values: Floats, digits: int = 6) -> list[float]:
    return [float(f"{value:.{digits}g}") for value in values.tolist()]


def _cells(
    scored: Scored, down: Integers, across: Integers, size: int
) -> list[tuple[int, int, float]]:
    counts = scored.count(down * size + across, size * size)[0]
    filled = np.flatnonzero(counts)
    kept = np.sort(filled[np.argsort(-counts[filled], kind="stable")[:_MOST_CELLS]])
    places = (kept // size).tolist(), (kept % size).tolist()
    return list(zip(*places, counts[kept].tolist(), strict=True))


def _per_class(scored: Scored) -> ClassFigures:
    outcomes = tallies.outcomes(scored)
    if outcomes.shape[-1] == 2 and scored.target.positive_idx == 0:
        outcomes = outcomes[..., ::-1]

    def figures(formula: formulas.Formula) -> list[float | None]:
        return [None if np.isnan(value) else value for value in _short(formula(outcomes)[0])]

    tp, _, fn, _ = outcomes[0]
    return ClassFigures(
        support=(tp + fn).tolist(),
        precision=figures(formulas.precisions),
        recall=figures(formulas.recalls),
        f1=figures(formulas.f1s),
    )


def _calibration(scored: Scored) -> Calibration:
    if scored.target.task == "binary":
        judged = np.full(len(scored.truth), scored.target.positive_idx)
    else:
        judged = scored.scores.argmax(axis=1)
    probabilities = scored.scores[np.arange(len(judged)), judged]
    bins = np.clip(probabilities * _CALIBRATION_BINS, 0, _CALIBRATION_BINS - 1).astype(np.int64)
    binned = Scored(scored.target, scored.truth, scored.scores, None, scored.weights, bins)
    sums = binned.sums(probabilities, (scored.true_class == judged).astype(np.float64))
    counts, predicted, observed = sums[sums[:, 0] > 0].T
    return Calibration(
        predicted=_short(predicted / counts, 3),
        observed=_short(observed / counts, 3),
        counts=counts.tolist(),
    )


def _curve(scored: Scored, class_idx: int, threshold: float | None) -> ThresholdCurve:
    probabilities, is_positive = scored.scores[:, class_idx], scored.true_class == class_idx
    # Even steps suit a slider; each class's quantiles keep a rare class's curves smooth.
    points = [0.0, threshold or 0.5, *_short(np.linspace(0.02, 1, 50))]
    for of_class in (probabilities[is_positive], probabilities[~is_positive]):
        stride = len(of_class) // _QUANTILES_A_CLASS + 1
        points += _short(np.sort(of_class)[::stride], 3)
    thresholds = np.unique(points)
    n_steps = len(thresholds) + 1
    steps = np.searchsorted(thresholds, probabilities)
    counts = scored.count(steps + n_steps * is_positive, 2 * n_steps).reshape(2, n_steps)
    negatives, positives = counts[:, ::-1].cumsum(axis=1)[:, ::-1].tolist()
    return ThresholdCurve(
        thresholds=thresholds.tolist(),
        true_positives=positives[1:],
        false_positives=negatives[1:],
        n_positive=positives[0],
        n_negative=negatives[0],
    )


def _diagnose_regression(scored: Scored) -> RegressionDiagnostics:
    edges, residual_edges = _round_edges(scored.truth), _round_edges(scored.residuals)
    actual, predicted = _bins(scored.truth, edges), _bins(scored.scores[:, 0], edges)
    residuals = _bins(scored.residuals, residual_edges)
    return RegressionDiagnostics(
        edges=_short(edges, 14),
        cells=_cells(scored, actual, predicted, len(edges) - 1),
        residual_edges=_short(residual_edges, 14),
        residual_counts=scored.count(residuals, len(residual_edges) - 1)[0].tolist(),
    )


def _round_edges(values: Floats) -> Floats:
    """Round numbers that span all but the outliers."""
    low, high = np.quantile(values, [0.005, 0.995])
    width = float(f"{max((high - low) or 1.0, abs(high) * 1e-10) / _VALUE_BINS:.1g}")
    return np.arange(np.floor(low / width), np.floor(high / width) + 2) * width


def _bins(values: Floats, edges: Floats) -> Integers:
    return np.searchsorted(edges[1:-1], values, "right")
