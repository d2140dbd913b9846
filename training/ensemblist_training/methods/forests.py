"""Growing a forest, some trees at a time, for `random_forest` and `extra_trees`."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from ensemblist_training.methods.decision_tree import SIZE_LIMITS
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.out_of_bag import OutOfBag
from ensemblist_training.methods.rounds import rounds_in_time
from ensemblist_training.methods.scikit import Pair, count_setting, fit_rows

# With these a forest has at most about a million nodes, and a tree takes about a second at most.
MOST_LEAVES = 4096
_MOST_ROWS_A_TREE = 100_000
_SMALL_TABLE = 2000
_MANY_CLASSES = 10
# The share of the time that goes to growing; the rest is for the out-of-bag scores.
_GROWING_SHARE = 0.85


def fit_forest(forests: Pair, job: Job, defaults: dict[str, Any], draws_a_row: float) -> Fitted:
    """A tree's sample has `draws_a_row` times as many rows as the table."""
    n_rows, started = len(job.rows), time.monotonic()
    defaults = {"bootstrap": True, **defaults}
    if job.settings.get("bootstrap", True):
        defaults["max_samples"] = min(int(draws_a_row * n_rows), _MOST_ROWS_A_TREE)
    if SIZE_LIMITS.isdisjoint(job.settings):
        defaults["min_samples_leaf"] = rows_in_a_leaf(job)
        defaults["max_leaf_nodes"] = MOST_LEAVES if n_rows > MOST_LEAVES else None
    n_trees = count_setting(job, "n_estimators", 300 if n_rows <= _SMALL_TABLE else 120)
    forest = forests.build(job, defaults, warm_start=True, n_jobs=job.n_threads)
    # Converted once, rather than at each call.
    rows = replace(job.rows, matrix=job.rows.matrix.astype(np.float32))
    growing = replace(job, deadline=started + _GROWING_SHARE * (job.deadline - started))

    n_grown, n_more = 0, min(n_trees, 2 * job.n_threads)
    while n_more:
        n_grown += n_more
        # A warm start draws the same trees, however they are divided among the calls.
        fit_rows(forest.set_params(n_estimators=n_grown), rows, job.task)
        n_more = min(n_trees - n_grown, rounds_in_time(growing, n_grown, started), 4 * n_grown)

    out_of_bag = OutOfBag(job)
    for tree, sample in zip(forest.estimators_, forest._get_estimators_indices(), strict=True):
        out_of_bag.add(sample, rows.matrix, tree.tree_.predict)
    return Fitted(forest.set_params(n_jobs=1), out_of_bag=out_of_bag.scores())


def rows_in_a_leaf(job: Job) -> int:
    """A few classes mostly overlap, and larger leaves then give better probabilities. Many classes
    are mostly things to be recognised, where every row counts."""
    if job.task == "regression":
        return 2
    return 1 if job.rows.target.max() + 1 >= _MANY_CLASSES else 3
