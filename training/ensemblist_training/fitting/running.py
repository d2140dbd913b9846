"""A task's run, inside a worker. Importing this loads the training libraries."""

import time
import warnings

import numpy as np

from ensemblist.graph.plan import Plan
from ensemblist.graph.threads import one_thread
from ensemblist_training.fitting.model import Effort, fit_model
from ensemblist_training.fitting.task import FitRecord, FitTask, Workload
from ensemblist_training.methods.catalogue import METHODS

# The rest of a fold's time goes to compiling, checking and scoring.
_SHARE_FOR_FITTING = 0.88


def run_task(workload: Workload, task: FitTask) -> FitRecord:
    # Loads the method's library before the task's clock starts.
    METHODS[task.learner.method].known_settings(workload.schema.target.task)
    started = time.monotonic()
    rows = workload.rows
    validation = test = rows.take(np.arange(0))
    if task.fold is not None:
        train_idx, validation_idx = workload.folds[task.fold]
        rows, validation, test = map(rows.take, (train_idx, validation_idx, workload.test_idx))

    def overtime() -> float:
        """A fit whose set-up took all its time would otherwise be all waste."""
        setting_up = time.monotonic() - started
        return min(1.5 * setting_up, task.most_seconds - 1.3 * setting_up)

    effort = Effort(
        overtime=overtime,
        deadline=started + task.seconds * _SHARE_FOR_FITTING,
        seed=workload.seed + (0 if task.fold is None else task.fold + 1),
        stopping_rows=validation if validation and task.rounds is None else None,
        rounds=task.rounds,
        n_threads=task.n_threads,
        rebalance=workload.rebalance,
    )
    # A library's advice, such as to raise its iterations, is not for our users to follow.
    with warnings.catch_warnings(action="ignore"), one_thread():
        model = fit_model(workload.schema, task.learner, rows, effort)
        (scores,) = Plan([model.scores]).run(np.concatenate([validation.matrix, test.matrix]))
    if scores.shape[1] != max(1, len(workload.schema.target.classes)):
        raise ValueError(f"its objective does not suit a {workload.schema.target.task} target")
    if not np.isfinite(scores).all():
        raise ValueError("its answers were not all finite")
    return FitRecord(
        model=model,
        validation=scores[: len(validation)],
        test=scores[len(validation) :],
        seconds=time.monotonic() - started,
    )
