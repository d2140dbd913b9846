"""From what the user asked for to a metric, and to the floor that a threshold must hold."""

import numpy as np

from ensemblist.errors import InputError, suggest
from ensemblist.metrics.catalogue import DEFAULT_METRICS, METRICS, find_metric
from ensemblist.schema.columns import Target
from ensemblist_training.options import Goal
from ensemblist_training.rows import Rows

_FLOORS = [name for name, it in METRICS.items() if it.reads_labels and it.higher_is_better]


def has_costs(goal: Goal) -> bool:
    return goal.false_positive_cost is not None or goal.false_negative_cost is not None


def choose_metric(goal: Goal, target: Target) -> str:
    """The metric that picks the champion. A goal that does not suit the target is refused."""
    if (goal.floor or has_costs(goal)) and target.task != "binary":
        raise InputError(
            f"A floor or a cost tunes the threshold between two classes, but {target.name!r} is a "
            f"{target.task} target. Leave it out."
        )
    for name in goal.floor:
        if name not in _FLOORS:
            raise InputError(f"No floor can be set on {name!r}. {suggest(name, _FLOORS)}")
    if goal.metric is None:
        if goal.floor and not has_costs(goal):
            return "precision" if "recall" in goal.floor else "recall"
        return DEFAULT_METRICS[target.task]
    if not find_metric(goal.metric).suits(target.task):
        suitable = ", ".join(name for name, it in METRICS.items() if it.suits(target.task))
        raise InputError(
            f"The metric {goal.metric} does not suit {target.name!r}, a {target.task} target. "
            f"Choose from {suitable}, or change --task."
        )
    return goal.metric


def usable_metric(metric: str, target: Target, rows: Rows) -> str:
    """`metric` or, where these rows leave it undefined for every model, one that is not."""
    is_constant = rows.target.min() == rows.target.max()
    if target.task != "regression":
        return "log_loss" if is_constant and metric not in ("accuracy", "brier") else metric
    is_undefined = (metric == "r2" and is_constant) or (metric == "mape" and not rows.target.all())
    return "rmse" if is_undefined else metric


def implied_floor(metric: str, target: Target, rows: Rows) -> dict[str, float]:
    """The other side of a metric that always answering one class would make perfect."""
    if metric in ("recall", "false_negative_rate"):
        # The rarer the positives, the fewer false alarms it takes to drown them.
        rate = np.average(rows.target == target.positive_idx, weights=rows.weights)
        return {"specificity": round(float(1 - np.sqrt(rate) / 2), 2)}
    if metric in ("precision", "specificity", "false_positive_rate"):
        return {"recall": 0.5}
    return {}
