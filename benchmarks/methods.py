"""Each compiled method against the estimator that fitted it, on one core.

The targets: 5x on one row (2x for knn and svm), and no slower on 10,000 rows.

    python -m benchmarks.methods [--task binary|multiclass|regression] [METHOD ...]
"""

import argparse
import time
from importlib.util import find_spec
from typing import get_args

import numpy as np
from sklearn.datasets import make_classification, make_friedman1
from threadpoolctl import threadpool_limits

from benchmarks.timing import cpu_name, print_table, side_by_side, use_cores
from ensemblist.arrays import Matrix
from ensemblist.graph.node import Node
from ensemblist.graph.plan import Plan
from ensemblist.graph.threads import one_thread
from ensemblist.schema.columns import Task
from ensemblist_training.compilers.check import check_equal
from ensemblist_training.compilers.estimators import compile_estimator, library_of
from ensemblist_training.methods.catalogue import METHODS
from ensemblist_training.methods.method import Job
from ensemblist_training.rows import Rows

N_TRAINING, N_BATCH, N_COLUMNS = 3000, 10_000, 20
SECONDS_TO_FIT = 4


def made_up_table(task: Task) -> Rows:
    n_rows = N_TRAINING + N_BATCH
    if task == "regression":
        matrix, target = make_friedman1(n_rows, N_COLUMNS, noise=1, random_state=0)
    else:
        n_classes = 2 if task == "binary" else 5
        matrix, target = make_classification(
            n_rows, N_COLUMNS, n_informative=10, n_classes=n_classes, flip_y=0.05, random_state=0
        )
    matrix = np.ascontiguousarray((matrix - matrix.mean(axis=0)) / matrix.std(axis=0))
    return Rows(matrix, target.astype(np.float64))


def measure(name: str, task: Task, training: Rows, batch: Matrix) -> list[object]:
    job = Job(
        rows=training,
        task=task,
        n_levels=np.zeros(N_COLUMNS, np.int32),
        feature_names=[f"x{i}" for i in range(N_COLUMNS)],
        settings={},
        deadline=time.monotonic() + SECONDS_TO_FIT,
    )
    estimator = METHODS[name].fit(job).estimator
    compiled = compile_estimator(estimator, Node.input(N_COLUMNS))
    check_equal(estimator, compiled, batch)
    calls = {
        "library": getattr(estimator, "predict_proba", None) or estimator.predict,
        "compiled": Plan([compiled.scores]).run,
    }
    cells: list[object] = [name, task, library_of(estimator).removesuffix("_training")]
    misses = []
    least_gain = 2 if METHODS[name].holds_training_rows else 5
    for inputs, target in ((list(batch[:500, None]), least_gain), ([batch], 1)):
        timings = side_by_side(calls, inputs, seconds=0.1)
        library, ours = timings["library"].median, timings["compiled"].median
        cells += [library, ours, f"{library / ours:.1f}x"]
        misses.append(library / ours < target)
    return [*cells, "no" if any(misses) else "yes"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(METHODS))
    parser.add_argument("--task", choices=get_args(Task), action="append")
    arguments = parser.parse_args()
    use_cores(1)
    print(f"One core of {cpu_name()}; fitted on {N_TRAINING:,} rows of {N_COLUMNS} columns.\n")
    header = ["Method", "Task", "Fitted by"]
    for size in ("1 row", f"{N_BATCH:,} rows"):
        header += [f"{size}: library, us", "compiled, us", "gain"]
    for task in arguments.task or get_args(Task):
        table = made_up_table(task)
        training, batch = table.take(np.arange(N_TRAINING)), table.matrix[N_TRAINING:]
        names = [
            name
            for name in arguments.methods
            if task in METHODS[name].tasks and find_spec(METHODS[name].extra or "sklearn")
        ]
        with threadpool_limits(1), one_thread():
            print_table([*header, "On target"], (measure(n, task, training, batch) for n in names))


if __name__ == "__main__":
    main()
