"""Evening out the classes of one fit, and putting its probabilities back to the true rates."""

from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from ensemblist.arrays import Floats, Integers
from ensemblist.errors import InputError, how_to_install
from ensemblist.graph.node import Node
from ensemblist.graph.steps.priors import ShiftPriors
from ensemblist.schema.columns import Task
from ensemblist_training.methods.method import Job
from ensemblist_training.options import Rebalance
from ensemblist_training.rows import Rows

# A class of a row or two must not shrink all the others to its size.
_FEWEST_KEPT = 30
_SMOTE_NEIGHBOURS = 5
_MOST_GROWTH = 3


def check_rebalance(how: Rebalance, task: Task) -> None:
    """Refuse, before any fit, what every fit would fail on."""
    if task == "regression":
        raise InputError("--rebalance evens out classes, and a regression has none. Leave it out.")
    if how == "smote" and find_spec("imblearn") is None:
        raise InputError(f"SMOTE needs imbalanced-learn. {how_to_install('imbalanced')}")


def rebalance(job: Job, how: Rebalance) -> tuple[Job, Callable[[Node], Node]]:
    """The job with even classes, and the correction to apply to its model's probabilities."""
    check_rebalance(how, job.task)
    totals = _class_totals(job.rows)
    if how == "weights":
        rows = _reweighted(job.rows, totals.mean() / totals)
    else:
        rows = _undersampled(job) if how == "undersample" else _with_synthetic_rows(job)
    growth = _class_totals(rows) / totals
    # Early stopping must judge the model by the class shares that it is being taught.
    stopping_rows = None if job.stopping_rows is None else _reweighted(job.stopping_rows, growth)
    return replace(job, rows=rows, stopping_rows=stopping_rows), ShiftPriors(1 / growth)


def _classes(rows: Rows) -> Integers:
    return rows.target.astype(np.int64)


def _class_totals(rows: Rows) -> Floats:
    return np.bincount(_classes(rows), rows.weights).astype(np.float64)


def _reweighted(rows: Rows, factors: Floats) -> Rows:
    weights = factors[_classes(rows)]
    return replace(rows, weights=weights if rows.weights is None else weights * rows.weights)


def _undersampled(job: Job) -> Rows:
    classes = _classes(job.rows)
    counts = np.bincount(classes)
    shuffled = np.random.default_rng(job.seed).permutation(len(classes))
    n_kept = max(counts.min(), _FEWEST_KEPT)
    kept = [shuffled[classes[shuffled] == class_idx][:n_kept] for class_idx in range(len(counts))]
    return job.rows.take(np.sort(np.concatenate(kept)))


def _with_synthetic_rows(job: Job) -> Rows:
    """SMOTE makes up the numbers. All else comes from the nearest real row of the class."""
    from imblearn.over_sampling import SMOTE
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import StandardScaler

    rows, classes = job.rows, _classes(job.rows)
    counts = np.bincount(classes)
    size = min(counts.max(), _MOST_GROWTH * len(rows) // len(counts))
    grown = np.flatnonzero((counts > 1) & (counts < size))
    if not len(grown):
        return rows
    scaler = StandardScaler()
    points = np.nan_to_num(scaler.fit_transform(rows.matrix))
    smote = SMOTE(
        sampling_strategy=dict.fromkeys(grown.tolist(), int(size)),
        k_neighbors=int(min(_SMOTE_NEIGHBOURS, counts[grown].min() - 1)),
        random_state=job.seed,
    )
    made, made_classes = (part[len(rows) :] for part in smote.fit_resample(points, classes))
    nearest = np.empty(len(made), np.int64)
    for class_idx in grown:
        real, is_made = np.flatnonzero(classes == class_idx), made_classes == class_idx
        finder = NearestNeighbors(n_neighbors=1).fit(points[real])
        nearest[is_made] = real[finder.kneighbors(made[is_made], return_distance=False)[:, 0]]
    enlarged = rows.take(np.concatenate([np.arange(len(rows)), nearest]))
    copies = enlarged.matrix[len(rows) :]
    is_number = (job.n_levels == 0) & ~np.isnan(copies)
    np.copyto(copies, scaler.inverse_transform(made), where=is_number)
    return enlarged
