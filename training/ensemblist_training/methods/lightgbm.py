"""Fitting LightGBM."""

from typing import Any

import lightgbm
import numpy as np

from ensemblist.arrays import Floats, Matrix
from ensemblist.schema.columns import Task
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.rounds import most_rounds, patience
from ensemblist_training.methods.stopping import Stopping
from ensemblist_training.rows import Rows

# Under their scikit-learn names, which yield to LightGBM's own names if a user gives those.
_DEFAULTS = {
    "learning_rate": 0.05,
    "num_leaves": 31,
    "min_child_samples": 10,
    "subsample": 0.85,
    "subsample_freq": 1,
    "colsample_bytree": 0.65,
    "reg_lambda": 1.0,
}
_OTHER_SETTINGS = """
    n_estimators alpha bagging_fraction bagging_freq cat_l2 cat_smooth extra_trees feature_fraction
    feature_fraction_bynode lambda_l1 lambda_l2 max_bin max_cat_threshold max_cat_to_onehot
    max_delta_step max_depth min_child_weight min_data_in_leaf min_data_per_group min_gain_to_split
    min_split_gain min_sum_hessian_in_leaf objective path_smooth reg_alpha tweedie_variance_power
"""
_PROBE_CELLS = 300_000


def known_settings(task: Task) -> set[str]:
    return {*_DEFAULTS, *_OTHER_SETTINGS.split()}


def fit(job: Job) -> Fitted:
    parameters = _task_parameters(job.task, job.rows.target, job.seed, job.n_threads)
    parameters |= _DEFAULTS | job.settings

    def dataset(rows: Rows, reference: Any = None) -> Any:
        return lightgbm.Dataset(
            rows.matrix,
            rows.target,
            reference,
            rows.weights,
            categorical_feature=np.flatnonzero(job.n_levels).tolist(),
            params=parameters,
        )

    training = dataset(job.rows)
    booster = lightgbm.Booster(parameters, training)
    if job.stopping_rows is not None:
        booster.add_valid(dataset(job.stopping_rows, training), "stopping")
    stopping = Stopping(job, patience(parameters["learning_rate"]), margin=0.1)
    for _ in range(most_rounds(job, "n_estimators")):
        booster.update()
        stopping.is_best(lambda: booster.eval_valid()[0][2])
        if stopping.is_due():
            break
    booster.best_iteration = stopping.best_round
    return stopping.fitted(booster.free_dataset())


def importances(matrix: Matrix, target: Floats, task: Task, seed: int) -> Floats:
    """Each column's total gain in a small booster, fitted on a sample of the rows."""
    if task == "multiclass":
        # One tree a round, however many classes: random scores stand in for them.
        target = np.random.default_rng(seed).permutation(int(target.max()) + 1)[target.astype(int)]
    sample = slice(None, None, min(matrix.size // _PROBE_CELLS, len(matrix) // 2000) + 1)
    parameters = _task_parameters("regression", target, seed, n_threads=1)
    parameters |= {"learning_rate": 0.2, "num_leaves": 16, "max_bin": 31, "colsample_bytree": 0.4}
    booster = lightgbm.train(parameters, lightgbm.Dataset(matrix[sample], target[sample]), 40)
    gains: Floats = booster.feature_importance("gain")
    return gains


def _task_parameters(task: Task, target: Floats, seed: int, n_threads: int) -> dict[str, Any]:
    return {
        "objective": task,
        "num_class": int(target.max()) + 1 if task == "multiclass" else 1,
        # With many classes the curvature is tiny, and an unbounded step overshoots.
        "max_delta_step": 4.0 if task == "multiclass" else 0.0,
        "seed": seed,
        "num_threads": n_threads,
        "verbosity": -1,
        # Left to itself LightGBM times both layouts, and equal runs could then differ.
        "force_row_wise": True,
        "bin_construct_sample_cnt": 50_000,
    }
