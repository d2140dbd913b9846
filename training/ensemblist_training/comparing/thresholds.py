"""Choosing the probability above which a binary model answers the positive class."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ensemblist.arrays import Floats, Integers, Matrix
from ensemblist.metrics.catalogue import METRICS, Metric
from ensemblist.metrics.tallies import Tally, binary_outcomes
from ensemblist.schema.columns import Target
from ensemblist_training.comparing.goals import has_costs, implied_floor
from ensemblist_training.options import Goal
from ensemblist_training.rows import Rows

_N_PARTS = 5
_MOST_CANDIDATES = 2000
_UNTUNED = 0.5


class Tuned(NamedTuple):
    threshold: float
    predicted: Integers
    """Each row's class, by a threshold that was learned without the row."""
    holds_floor: bool


@dataclass(frozen=True)
class Tuner:
    """Seeks the least cost or, without costs, the best of a metric, among what holds the floor."""

    target: Target
    metric: Metric
    floor: dict[str, float]
    costs: tuple[float, float] | None
    """Of a false positive and of a false negative."""

    @classmethod
    def for_goal(cls, goal: Goal, metric: Metric, target: Target, rows: Rows) -> Self | None:
        """None where the goal does not depend on a threshold."""
        if target.task != "binary" or not (metric.reads_labels or goal.floor or has_costs(goal)):
            return None
        if has_costs(goal):
            costs = goal.false_positive_cost or 1.0, goal.false_negative_cost or 1.0
            return cls(target, metric, goal.floor, costs)
        if not metric.reads_labels:
            metric = METRICS["precision" if "recall" in goal.floor else "recall"]
        return cls(target, metric, goal.floor or implied_floor(metric.name, target, rows), None)

    def tune(self, rows: Rows, scores: Matrix, buckets: Integers) -> Tuned:
        """Rows of one bucket never set each other's threshold."""
        positive_idx = self.target.positive_idx
        probabilities, is_positive = scores[:, positive_idx], rows.target == positive_idx
        candidates = _candidates(probabilities)
        parts = buckets * _N_PARTS // (buckets.max() + 1)
        shape = _N_PARTS, 2, len(candidates) + 1
        steps = np.searchsorted(candidates, probabilities)
        cells = np.ravel_multi_index((parts, is_positive.astype(np.int64), steps), shape)
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        # In units of effective rows, so that the margin kept above a floor ignores their scale.
        weights = weights * (weights.sum() / (weights @ weights))
        counts = np.bincount(cells, weights, int(np.prod(shape))).reshape(shape)

        threshold, holds_floor = self._choose(candidates, counts.sum(axis=0))
        others = [np.delete(counts, part, axis=0).sum(axis=0) for part in range(_N_PARTS)]
        by_part = np.array([self._choose(candidates, of_others)[0] for of_others in others])
        says_positive = probabilities > by_part[parts]
        return Tuned(threshold, (says_positive == positive_idx).astype(np.int64), holds_floor)

    def _choose(self, candidates: Floats, counts: Tally) -> tuple[float, bool]:
        """`counts` has the negatives and positives below, between and above the candidates."""
        tn, fn = counts.cumsum(axis=1)[:, :-1]
        fp, tp = counts[:, ::-1].cumsum(axis=1)[:, -2::-1]
        outcomes = binary_outcomes(tp, fp, fn, tn)
        if self.costs:
            errors = self.costs[0] * fp + self.costs[1] * fn
            natural = self.costs[0] / sum(self.costs)
        else:
            values = self.metric.formula(outcomes)
            errors, natural = -values if self.metric.higher_is_better else values, _UNTUNED
        # A threshold that only just holds a floor was lucky, and would miss it on new rows. So
        # prefer those that hold it with one standard deviation more of each kind of error.
        unlucky = binary_outcomes(tp, fp + np.sqrt(fp + 1), fn + np.sqrt(fn + 1), tn)
        shortfall, is_unsafe = self._shortfall(outcomes), self._shortfall(unlucky) > 0
        errors = np.nan_to_num(errors, nan=np.inf).round(12)
        best = np.lexsort([abs(candidates - natural), fp + fn, errors, is_unsafe, shortfall])[0]
        return float(candidates[best]), bool(shortfall[best] == 0)

    def _shortfall(self, outcomes: Tally) -> Floats:
        shortfall = np.zeros(len(outcomes))
        for name, floor in self.floor.items():
            shortfall += np.maximum(floor - np.nan_to_num(METRICS[name].formula(outcomes)), 0)
        return shortfall


def _candidates(probabilities: Floats) -> Floats:
    """Midway between scores, rising; densest at both ends, where a rare class lies."""
    distinct = np.union1d(probabilities, [0.0, 1.0])
    middles = (distinct[:-1] + distinct[1:]) / 2
    if len(middles) > _MOST_CANDIDATES:
        places = (1 - np.cos(np.linspace(0, np.pi, _MOST_CANDIDATES))) / 2
        middles = middles[(places * (len(middles) - 1)).round().astype(np.int64)]
    return np.union1d(middles, [_UNTUNED])
