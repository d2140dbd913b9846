"""Conformal intervals and sets of classes, calibrated on a model's held-out predictions.

Each held-out row gets a score for how badly the model missed it. An interval or a set then holds
every answer that would be no worse a miss than the chosen share of those rows were.
"""

from itertools import compress
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ensemblist.arrays import Floats, Matrix
from ensemblist.errors import InputError
from ensemblist.graph.stored import Arrays
from ensemblist.schema.columns import Label, Target

if TYPE_CHECKING:
    from ensemblist.model import Answer, Model

MISSES, BANDS = "misses.", "bands."
"""Followed by a model's name, these name its attachments."""

# Past this many rows the coverage is already within a third of a point of what was asked.
_MOST_ROWS = 10_000
_ROWS_PER_BAND = 150
_MOST_BANDS = 12


def calibrate(model: str, target: Target, truth: Floats, answer: "Answer") -> Arrays:
    """The attachments that `Conformal` reads, from answers to rows that the model never saw."""
    rows = np.random.default_rng(0).choice(len(truth), min(len(truth), _MOST_ROWS), replace=False)
    truth, predicted = truth[rows], answer.predicted[rows]
    arrays: Arrays = {}
    if target.task == "regression":
        errors = np.abs(truth - predicted)
        arrays[BANDS + model] = bands = _error_bands(predicted.astype(np.float64), errors)
        misses = errors / np.interp(predicted, *bands)
    else:
        by_class = _class_misses(answer.scores[rows], predicted)
        misses = by_class[np.arange(len(rows)), truth.astype(int)]
    return arrays | {MISSES + model: np.sort(misses)}


def _error_bands(predicted: Floats, errors: Floats) -> Matrix:
    """Predicted values over their typical errors, so that intervals widen where errors do."""
    n_bands = min(max(len(errors) // _ROWS_PER_BAND, 1), _MOST_BANDS)
    bands = np.array_split(np.argsort(predicted), n_bands)
    # A band without errors would otherwise divide by zero.
    least = errors.mean() / 100 or 1.0
    centres = [predicted[band].mean() for band in bands]
    return np.array([centres, [max(errors[band].mean(), least) for band in bands]])


def _class_misses(probabilities: Matrix, predicted: NDArray[np.number]) -> Matrix:
    """How bad a miss each class would be. The predicted one is none, so no set is ever empty."""
    misses = 1.0 - probabilities
    misses[np.arange(len(misses)), predicted.astype(int)] = -1.0
    return misses


class Conformal:
    """One model's intervals or sets at one coverage, such as 0.9."""

    def __init__(self, model: "Model", coverage: float) -> None:
        if not 0 < coverage < 1:
            raise InputError(f"The coverage is {coverage}. Give a share between 0 and 1, like 0.9.")
        misses = model.attachments.get(MISSES + model.name, np.empty(0))
        rank = ceil((len(misses) + 1) * coverage)
        if rank > len(misses):
            raise InputError(
                f"Model {model.name!r} was calibrated on {len(misses):,} rows, too few to promise "
                f"a coverage of {coverage}. Ask for less, or train on more rows."
            )
        self._worst_miss = float(misses[rank - 1])
        self._model = model

    def intervals(self, answer: "Answer") -> Matrix:
        """(n_rows, 2): the lower and upper ends for each row of a regression."""
        if self._model.classes:
            raise InputError("A classification has no intervals. Call predict_set instead.")
        bands = self._model.attachments[BANDS + self._model.name]
        reach = self._worst_miss * np.interp(answer.predicted, *bands)
        return np.column_stack([answer.predicted - reach, answer.predicted + reach])

    def members(self, answer: "Answer") -> NDArray[np.bool_]:
        """(n_rows, n_classes): whether each class is in each row's set."""
        if not self._model.classes:
            raise InputError("A regression has no sets. Call predict_interval instead.")
        return _class_misses(answer.scores, answer.predicted) <= self._worst_miss

    def sets(self, answer: "Answer") -> list[list[Label]]:
        """Each row's plausible classes, in the order of the model's classes."""
        return [list(compress(self._model.classes, row)) for row in self.members(answer).tolist()]
