"""The naive model, which gives every row the same answer."""

import numpy as np

from ensemblist.arrays import Floats
from ensemblist.schema.columns import Target
from ensemblist_training.rows import Rows


def naive_scores(target: Target, metric: str, rows: Rows) -> tuple[Floats, str]:
    """The best constant scores for these rows, and what they are in words."""
    if target.task != "regression":
        counts = np.bincount(rows.target.astype(np.int64), rows.weights, len(target.classes))
        return counts / counts.sum(), "always the classes' overall shares"
    if metric in ("mae", "mape"):
        median = np.quantile(rows.target, [0.5], weights=rows.weights, method="inverted_cdf")
        return median, "always the median"
    return np.array([np.average(rows.target, weights=rows.weights)]), "always the mean"
