"""How sure a figure is: bootstrap intervals, and the paired test between two models."""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ensemblist.arrays import Floats, Integers
from ensemblist.manifest import Interval, Verdict
from ensemblist.metrics.catalogue import Metric
from ensemblist.metrics.tallies import Scored

CONFIDENCE = 0.95
_N_DRAWS = 600
_MOST_BUCKETS = 256
_FEWEST_BUCKETS = 3
# Times the lead of one end's most influential bucket over the other's. Without it, intervals for an
# RMSE hold about 90% of the time on tables of prices.
_TAIL_STRETCH = 1.5
_NORMAL = NormalDist()


class Difference(NamedTuple):
    """One model against another, on the same rows."""

    verdict: Verdict
    gain: float
    """How much lower the first model's error is."""
    interval: Interval | None


class Bootstrap:
    """Resamples of some rows, the same for every model so that models can be compared in pairs.

    Rows are dealt into buckets, and it is the buckets that are drawn. A group stays in one bucket,
    and with times a bucket is a stretch of time, since such rows tend to err together.
    """

    def __init__(
        self,
        n_rows: int,
        groups: Integers | None = None,
        times: Floats | None = None,
        seed: int = 0,
    ) -> None:
        rng = np.random.default_rng(seed)
        units = np.arange(n_rows) if groups is None else np.unique(groups, return_inverse=True)[1]
        n_units = int(units.max()) + 1
        self.n_buckets = min(n_units, _MOST_BUCKETS)
        if times is None:
            places = rng.permutation(n_units)
        else:
            self.n_buckets = min(self.n_buckets, 2 * int(n_rows**0.5))
            mean_times = np.bincount(units, times) / np.bincount(units)
            places = np.argsort(np.argsort(mean_times, kind="stable"))
        self.buckets: Integers = (places * self.n_buckets // n_units)[units]
        drawn = rng.integers(self.n_buckets, size=(_N_DRAWS, self.n_buckets))
        drawn += np.arange(_N_DRAWS)[:, None] * self.n_buckets
        counts = np.bincount(drawn.ravel(), minlength=drawn.size)
        self._counts = counts.reshape(drawn.shape).astype(np.float64)

    def estimate(self, metric: Metric, scored: Scored, value: float | None = None) -> "Estimate":
        """`value` is the metric on all the rows, for a caller that already has it."""
        value = metric.value(scored) if value is None else value
        tally = metric.tally(replace(scored, buckets=self.buckets))
        total = tally.sum(axis=0, keepdims=True)
        # Bucketed ranks are coarse, which moves every draw by about the same amount.
        shift = value - metric.formula(total)[0]
        draws = metric.formula(np.tensordot(self._counts, tally, 1)) + shift
        left_out = metric.formula(total - tally)
        return Estimate(metric, value, draws, left_out, _fewest_trials(metric, scored))


@dataclass(frozen=True)
class Estimate:
    """One model's figure, with its value in each resample."""

    metric: Metric
    value: float
    draws: Floats
    left_out: Floats
    """The figure without each bucket in turn."""
    n_trials: int

    @property
    def error(self) -> float:
        return self.metric.error(self.value)

    def interval(self) -> Interval | None:
        """The middle 95% of the draws, stretched where errors have a long tail; None where the
        rows are too few to tell."""
        draws, left_out = (it[np.isfinite(it)] for it in (self.draws, self.left_out))
        if len(draws) < _N_DRAWS / 2 or len(left_out) < _FEWEST_BUCKETS:
            return None
        tail = _NORMAL.cdf(-_reach(CONFIDENCE, len(left_out)))
        low, high = np.quantile(draws, [tail, 1 - tail])
        # No resample holds a larger error than the rows happen to, but new rows will.
        pulls = left_out.mean() - left_out
        stretch = _TAIL_STRETCH * (pulls.max() + pulls.min())
        low, high = low + min(stretch, 0), high + max(stretch, 0)
        if self.metric.bounds[1] == 1 and not self.metric.for_regression:
            # Nor does any hold a kind of mistake that the rows lack. Allow for one more or, where
            # the score is flawless, three (the "rule of three").
            slack = (3 if self.error == 0 else 1) / self.n_trials
            if self.metric.higher_is_better:
                low = min(low, self.value - slack)
            else:
                high = max(high, self.value + slack)
        low, high = np.clip([min(low, self.value), max(high, self.value)], *self.metric.bounds)
        return float(low), float(high)

    def against(self, other: "Estimate", confidence: float = CONFIDENCE) -> Difference:
        """The paired test. Both estimates must come from one `Bootstrap`."""
        gain = 0.0 if self.error == other.error else other.error - self.error
        if np.isinf(gain):
            return Difference("better" if gain > 0 else "worse", gain, None)
        differences = self.draws - other.draws
        differences = differences[np.isfinite(differences)]
        if len(differences) < _N_DRAWS / 2 or len(self.left_out) < _FEWEST_BUCKETS:
            return Difference("tied", gain, None)
        margin = _reach(confidence, len(self.left_out)) * float(differences.std())
        is_proven = abs(gain) > margin and not np.isclose(self.value, other.value, 1e-9, 0)
        verdict: Verdict = "tied" if not is_proven else "better" if gain > 0 else "worse"
        return Difference(verdict, gain, (gain - margin, gain + margin))


def _reach(confidence: float, n_buckets: int) -> float:
    """Student's two-sided quantile (by its series), in standard deviations of the draws."""
    z, freedom = _NORMAL.inv_cdf((1 + confidence) / 2), n_buckets - 1
    t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    return float(t * (n_buckets / freedom) ** 0.5)


def _fewest_trials(metric: Metric, scored: Scored) -> int:
    """The rows that a figure rests on: all of them, or those of the rarer of two classes."""
    if scored.target.task != "binary" or metric.name in ("accuracy", "error_rate"):
        return len(scored.truth)
    return max(1, int(np.bincount(scored.true_class, minlength=2).min()))
