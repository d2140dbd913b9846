"""The sums that metrics are computed from.

A tally adds up over rows, and its first axis is the bucket that the rows fell in. With one bucket
it gives a metric's value; with many, a bootstrap is one matrix product, however many the rows.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensemblist.arrays import Flags, Floats, Integers, Matrix
from ensemblist.schema.columns import Target

Tally = NDArray[np.float64]

_SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)
# Where rows are in many buckets, scores are merged into this many steps, over all classes.
_RANK_STEPS = 128
_FEWEST_RANK_STEPS = 16


@dataclass(frozen=True)
class Scored:
    """A model's answers beside the truth. Without `predicted`, it answers its likeliest class."""

    target: Target
    truth: Floats
    scores: Matrix
    predicted: Integers | Floats | None = None
    weights: Floats | None = None
    buckets: Integers | None = None

    @cached_property
    def true_class(self) -> Integers:
        return self.truth.astype(np.int64)

    @cached_property
    def predicted_class(self) -> Integers:
        predicted = self.scores.argmax(axis=1) if self.predicted is None else self.predicted
        return predicted.astype(np.int64, copy=False)

    @cached_property
    def residuals(self) -> Floats:
        return self.truth - self.scores[:, 0]

    @cached_property
    def n_buckets(self) -> int:
        return 1 if self.buckets is None else int(self.buckets.max()) + 1

    def take(self, rows: Integers | Flags | slice) -> "Scored":
        parts = self.predicted, self.weights, self.buckets
        optional: list[Any] = [None if part is None else part[rows] for part in parts]
        return Scored(self.target, self.truth[rows], self.scores[rows], *optional)

    def count(self, cells: Integers, n_cells: int) -> Tally:
        """(n_buckets, n_cells): the weight of the rows in each cell."""
        if self.buckets is not None:
            cells = self.buckets * n_cells + cells
        counts = np.bincount(cells, self.weights, self.n_buckets * n_cells)
        return counts.astype(np.float64, copy=False).reshape(-1, n_cells)

    def sums(self, *columns: Floats) -> Tally:
        """(n_buckets, 1 + n_columns): the rows' weight, then each column's weighted sum."""
        weights = np.ones(len(self.truth)) if self.weights is None else self.weights
        if self.buckets is None:
            return np.array([[weights.sum(), *(weights @ column for column in columns)]])
        terms = [weights, *(weights * column for column in columns)]
        return np.column_stack([np.bincount(self.buckets, term) for term in terms])


def outcomes(scored: Scored) -> Tally:
    """(n_buckets, 4, n_classes): each class's true and false positives, false and true negatives.

    Of two classes, the positive one comes last.
    """
    n_classes = scored.scores.shape[1]
    is_right = scored.true_class == scored.predicted_class
    by_truth = scored.count(scored.true_class + n_classes * is_right, 2 * n_classes)
    by_answer = scored.count(scored.predicted_class + n_classes * is_right, 2 * n_classes)
    fn, tp, fp = by_truth[:, :n_classes], by_truth[:, n_classes:], by_answer[:, :n_classes]
    others = (tp + fn).sum(axis=1, keepdims=True) - (tp + fn)
    tally = np.stack([tp, fp, fn, np.maximum(others - fp, 0.0)], axis=1)
    return tally[..., ::-1] if n_classes == 2 and scored.target.positive_idx == 0 else tally


def binary_outcomes(tp: Tally, fp: Tally, fn: Tally, tn: Tally) -> Tally:
    """The `outcomes` that these counts of the positive class amount to."""
    return np.stack([np.stack([tn, fn, fp, tp], axis=-1), np.stack([tp, fp, fn, tn], axis=-1)], -1)


def ranks(scored: Scored) -> Tally:
    """(n_buckets, 2, n_judged, n_steps): negatives and positives at each score, highest first.

    Each class is judged against the rest or, of two, the positive one alone.
    """
    n_rows, n_classes = scored.scores.shape
    judged = [scored.target.positive_idx] if n_classes == 2 else range(n_classes)
    n_steps = n_rows
    if scored.buckets is not None:
        n_steps = min(n_rows, max(_RANK_STEPS // len(judged), _FEWEST_RANK_STEPS))
    by_class = []
    for class_idx in judged:
        is_positive = scored.true_class == class_idx
        steps = rank_steps(scored.scores[:, class_idx], is_positive, n_steps)
        counts = scored.count(steps + n_steps * is_positive, 2 * n_steps)
        by_class.append(counts.reshape(-1, 2, n_steps))
    return np.stack(by_class, axis=2)


def rank_steps(scores: Floats, is_positive: Flags, n_steps: int) -> Integers:
    """Each row's step, from 0 at the highest score. Equal scores share a step.

    Where distinct scores outnumber the steps, these are finest where the classes mingle.
    """
    order = np.argsort(-scores)
    in_order = scores[order]
    is_new = np.concatenate([[True], in_order[1:] != in_order[:-1]])
    sorted_steps = np.cumsum(is_new) - 1
    if sorted_steps[-1] >= n_steps:
        positives = is_positive[order]
        changes = np.concatenate([[False], positives[1:] != positives[:-1]])
        progress = sum(np.cumsum(of) / (of.sum() + 1) for of in (positives, ~positives, changes))
        sorted_steps = (np.asarray(progress)[is_new] * n_steps / 3).astype(np.int64)[sorted_steps]
    steps = np.empty_like(order)
    steps[order] = sorted_steps
    return steps


def true_probabilities(scored: Scored) -> Floats:
    """The probability that each row's own class was given."""
    return scored.scores[np.arange(len(scored.truth)), scored.true_class]


def surprises(scored: Scored) -> Tally:
    return scored.sums(-np.log(np.maximum(true_probabilities(scored), _SMALLEST_PROBABILITY)))


def probability_errors(scored: Scored) -> Tally:
    squares = np.einsum("ij,ij->i", scored.scores, scored.scores)
    errors = np.maximum(squares - 2 * true_probabilities(scored) + 1, 0.0)
    # Two classes make the same error twice, and by convention it counts once.
    return scored.sums(errors / 2 if scored.scores.shape[1] == 2 else errors)


def absolute_errors(scored: Scored) -> Tally:
    return scored.sums(np.abs(scored.residuals))


def squared_errors(scored: Scored) -> Tally:
    return scored.sums(scored.residuals**2)


def relative_errors(scored: Scored) -> Tally:
    return scored.sums(np.abs(scored.residuals / np.where(scored.truth == 0, np.nan, scored.truth)))


def variances(scored: Scored) -> Tally:
    # Shifted by one of its own values, so that a constant target has exactly no variance.
    shifted = scored.truth - scored.truth[0]
    return scored.sums(scored.residuals**2, shifted, shifted**2)
