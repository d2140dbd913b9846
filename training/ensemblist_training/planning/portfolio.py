"""The default run's models, in order. They follow from the table's shape and the budget."""

from dataclasses import replace
from typing import Any

import numpy as np

from ensemblist.arrays import Floats
from ensemblist_training.fitting.task import Workload
from ensemblist_training.methods.learner import Learner
from ensemblist_training.planning.entry import Entry, Pace

PILOT = "lightgbm_quick"
"""The quick booster that runs first, and by whose measurements the others are paced."""

_SMALL_ROWS = 3000
_WIDE_COLUMNS = 300
# Bounds the memory of a fit whose features are one-hot or binned, and so far wider than the table.
_MOST_DENSE_CELLS = 25_000_000
# A booster needs a hundred rounds or so, and takes a sample of the rows rather than go without.
_BOOSTED_CELLS_A_SECOND = 900_000
_TREE_LADDER = (30, 120, 500)


def portfolio(workload: Workload, budget: float, has_latency_limit: bool) -> list[Entry]:
    make = _Learners(workload, budget)
    networks = ("mlp_soap", "mlp_soap_smooth")
    ladder = [
        Entry(f"lightgbm_{n_trees}_trees", make.booster(), 1, make.pace(most_trees=n_trees))
        for n_trees in (_TREE_LADDER if has_latency_limit else ())
    ]
    essential = [
        Entry(PILOT, make.pilot(), 1.5),
        Entry("linear", make.linear(), 0.4),
        Entry("decision_tree", make.baseline("decision_tree"), 0.2),
        Entry("mlp_soap", make.network(96, n_bins=24), 2, n_folds_kept=1),
        Entry("random_forest", make.forest("random_forest"), 1),
        Entry("mlp_soap_smooth", make.network(96), 1.2, optional=True),
        Entry("lightgbm", make.booster(), 3, make.pace()),
    ]
    further = [
        Entry("lightgbm_derived", make.derived(), 3, make.pace(1.4, 1.2, fixed_cost=3)),
        Entry("mlp_soap_large", make.network(144), 4, follows=networks, n_folds_kept=1),
        Entry("lightgbm_shallow", make.shallow(), 2, make.pace(0.6, 2)),
        Entry("extra_trees", make.forest("extra_trees"), 0.8),
        Entry("linear_splines", make.splines(), 0.4),
        Entry("lightgbm_extra", make.randomised(), 1.6, make.pace(1.1, 2)),
    ]
    return [*essential, *ladder, *(replace(entry, optional=True) for entry in further)]


class _Learners:
    """Each model's settings, for a table of this shape."""

    def __init__(self, workload: Workload, budget: float) -> None:
        n_rows, width = len(workload.folds[-1][0]), workload.schema.width
        n_outputs = max(1, len(workload.schema.target.classes))
        self._is_small, self._is_regression = n_rows < _SMALL_ROWS, n_outputs == 1
        self._is_skewed = self._is_regression and _is_positive_and_skewed(workload.rows.target)
        n_trees = n_outputs if n_outputs > 2 else 1
        affordable = budget * _BOOSTED_CELLS_A_SECOND / n_trees / (min(width, 100) + 15)
        self._boosted_rows = max(15_000, int(affordable))
        self._leaves = int(np.clip(min(n_rows, self._boosted_rows) ** 0.5 / 2.5, 12, 160))
        # On a wide table the pilot and `linear` take every column, and the rest the best ones.
        self._most_numbers = int(np.clip(n_rows / 40, 60, 250)) if width > _WIDE_COLUMNS else None
        self._narrowing = (self._most_numbers or width) / width
        self._dense_rows = _MOST_DENSE_CELLS // min(25 * width, 500 + width)
        self._baseline_rows = max(2000, min(50_000, 20_000_000 // ((width + 30) * n_outputs)))

    def pace(self, round_cost: float = 1.0, distance: float = 1.0, **others: Any) -> Pace:
        return Pace(round_cost * min(1.0, 3 * self._narrowing), distance, **others)

    def linear(self) -> Learner:
        return Learner("linear", most_rows=self._baseline_rows)

    def baseline(self, method: str) -> Learner:
        return Learner(method, most_numbers=self._most_numbers, most_rows=self._baseline_rows)

    def splines(self) -> Learner:
        return replace(self.baseline("linear"), n_bins=8, log_target=self._is_skewed)

    def forest(self, method: str) -> Learner:
        settings = {"n_estimators": 120 if self._is_small else 60}
        return replace(self.baseline(method), settings=settings)

    def network(self, units: int, n_bins: int = 0) -> Learner:
        settings: dict[str, Any] = {"hidden_layer_sizes": [units] * (2 if self._is_small else 3)}
        if self._is_small:
            settings |= {"dropout": 0.3, "weight_decay": 0.5, "learning_rate": 0.005}
        elif self._is_regression:
            settings |= {"dropout": 0.02}
        return Learner(
            "mlp_soap",
            settings,
            n_bins=n_bins // 2 if self._is_small else n_bins,
            most_numbers=self._most_numbers,
            most_rows=self._dense_rows,
        )

    def pilot(self) -> Learner:
        settings = {"learning_rate": 0.15, "n_estimators": 500, "num_leaves": self._leaves}
        settings |= {"max_bin": 31} if self._most_numbers else {}
        return Learner("lightgbm", settings, most_rows=self._boosted_rows)

    def booster(self, **changes: Any) -> Learner:
        settings = {
            "num_leaves": self._leaves,
            "colsample_bytree": 0.55,
            "cat_smooth": 20,
            "min_data_per_group": 20,
        }
        return Learner(
            "lightgbm",
            settings | changes,
            most_numbers=self._most_numbers,
            most_rows=self._boosted_rows,
        )

    def derived(self) -> Learner:
        booster = self.booster(colsample_bytree=0.4, max_cat_to_onehot=32)
        return replace(booster, derived=True, log_target=self._is_skewed)

    def shallow(self) -> Learner:
        booster = self.booster(
            num_leaves=max(5, self._leaves // 4),
            min_child_samples=4,
            colsample_bytree=0.45,
            subsample=0.95,
            reg_alpha=0.2,
            max_bin=1023,
            max_cat_to_onehot=64,
        )
        return replace(booster, log_target=self._is_skewed)

    def randomised(self) -> Learner:
        booster = self.booster(
            extra_trees=True,
            num_leaves=12 if self._is_small else 2 * self._leaves,
            min_child_samples=8 if self._is_small else 3,
            colsample_bytree=0.45 if self._is_small else 0.7,
            cat_l2=1,
            min_data_per_group=5,
            max_cat_to_onehot=16,
        )
        return replace(booster, derived=self._is_small)


def _is_positive_and_skewed(target: Floats) -> bool:
    return bool(target.min() > 0 and _skew(target) > max(1.0, 2 * abs(_skew(np.log(target)))))


def _skew(values: Floats) -> float:
    return float((((values - values.mean()) / (values.std() or 1.0)) ** 3).mean())
