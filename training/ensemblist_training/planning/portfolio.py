"""The default run's models, in order. They follow from the table's shape and nothing else."""

from dataclasses import replace
from typing import Any

import numpy as np

from ensemblist_training.fitting.task import Workload
from ensemblist_training.learner import Learner
from ensemblist_training.planning.entry import Entry, Pace
from ensemblist_training.planning.pacing import PILOT

# Bounds the memory of a fit whose features are one-hot or binned, and so far wider than the table.
_MOST_DENSE_CELLS = 25_000_000
_SMALL = 3000
_TREE_LADDER = (30, 120, 500)


def portfolio(workload: Workload, has_latency_limit: bool = False) -> list[Entry]:
    n_rows, width = len(workload.folds[-1][0]), workload.schema.width
    n_outputs = max(1, len(workload.schema.target.classes))
    is_small, is_regression = n_rows < _SMALL, n_outputs == 1
    is_skewed = is_regression and _is_positive_and_skewed(workload)
    leaves = int(np.clip(n_rows**0.5 / 2.5, 12, 160))
    dense_rows = _MOST_DENSE_CELLS // min(25 * width, 500 + width)
    baseline_rows = max(2000, min(50_000, 20_000_000 // ((width + 30) * n_outputs)))

    def booster(derived: bool = False, log_target: bool = False, **settings: Any) -> Learner:
        return Learner("lightgbm", settings, derived=derived, log_target=log_target)

    def network(n_bins: int, units: int) -> Learner:
        settings: dict[str, Any] = {"hidden_layer_sizes": [units] * 3}
        if is_small:
            settings = {"hidden_layer_sizes": [units] * 2, "dropout": 0.3, "weight_decay": 0.5}
            settings |= {"learning_rate": 0.005}
        elif is_regression:
            settings |= {"dropout": 0.02}
        return Learner("mlp_soap", settings, n_bins=n_bins, most_rows=dense_rows)

    def forest(method: str) -> Learner:
        settings = {"n_estimators": 120 if is_small else 60}
        return Learner(method, settings, most_rows=baseline_rows)

    pilot = booster(learning_rate=0.15, n_estimators=500, num_leaves=leaves)
    main = booster(num_leaves=leaves, colsample_bytree=0.55, cat_smooth=20, min_data_per_group=20)
    derived = replace(main, derived=True, log_target=is_skewed)
    derived = replace(
        derived, settings=main.settings | {"max_cat_to_onehot": 32, "colsample_bytree": 0.4}
    )
    randomised = booster(
        derived=is_small,
        extra_trees=True,
        num_leaves=12 if is_small else 2 * leaves,
        min_child_samples=8 if is_small else 3,
        colsample_bytree=0.45 if is_small else 0.7,
        cat_l2=1,
        min_data_per_group=5,
        max_cat_to_onehot=16,
    )
    shallow = booster(
        log_target=is_skewed,
        num_leaves=max(5, leaves // 4),
        min_child_samples=4,
        colsample_bytree=0.45,
        subsample=0.95,
        reg_alpha=0.2,
        max_bin=1023,
        max_cat_to_onehot=64,
    )
    splines = Learner("linear", n_bins=8, log_target=is_skewed, most_rows=baseline_rows)
    ladder = [
        Entry(f"lightgbm_{n_trees}_trees", main, 1, Pace(most_trees=n_trees))
        for n_trees in (_TREE_LADDER if has_latency_limit else ())
    ]
    networks = ("mlp_soap", "mlp_soap_smooth")
    return [
        Entry(PILOT, pilot, 1.5),
        Entry("linear", Learner("linear", most_rows=baseline_rows), 0.4),
        Entry("decision_tree", Learner("decision_tree", most_rows=baseline_rows), 0.2),
        Entry("mlp_soap", network(12 if is_small else 24, 96), 2, n_folds_kept=1),
        Entry("random_forest", forest("random_forest"), 1),
        Entry("mlp_soap_smooth", network(0, 96), 1.2, optional=True),
        Entry("lightgbm", main, 3, Pace()),
        *ladder,
        Entry("lightgbm_derived", derived, 3, Pace(1.4, 1.2, fixed_cost=3), optional=True),
        Entry(
            "mlp_soap_large", network(0, 144), 4, follows=networks, optional=True, n_folds_kept=1
        ),
        Entry("lightgbm_shallow", shallow, 2, Pace(0.6, 2), optional=True),
        Entry("extra_trees", forest("extra_trees"), 0.8, optional=True),
        Entry("linear_splines", splines, 0.4, optional=True),
        Entry("lightgbm_extra", randomised, 1.6, Pace(1.1, 2), optional=True),
    ]


def _is_positive_and_skewed(workload: Workload) -> bool:
    target = workload.rows.target
    return bool(target.min() > 0 and _skew(target) > max(1.0, 2 * abs(_skew(np.log(target)))))


def _skew(values: np.ndarray[Any, Any]) -> float:
    return float((((values - values.mean()) / (values.std() or 1.0)) ** 3).mean())
