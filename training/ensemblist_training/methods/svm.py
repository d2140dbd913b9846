"""Support vector machines, with calibrated probabilities."""

from dataclasses import replace
from typing import Any

from sklearn.svm import SVC, SVR, LinearSVC

from ensemblist.schema.columns import Task
from ensemblist_training.methods.calibrating import fit_calibrated
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.sampling import fit_in_time
from ensemblist_training.methods.scikit import count_setting, fit_rows
from ensemblist_training.rows import Rows

# Every prediction reads every support vector, and on noisy tables most rows become one.
_MOST_ROWS = 10_000
_KERNEL_SETTINGS = {"coef0", "degree", "gamma", "kernel"}


def known_settings(task: Task) -> set[str]:
    own = "epsilon" if task == "regression" else "class_weight"
    return {"C", "max_rows", "tol", own, *_KERNEL_SETTINGS}


def fit(job: Job) -> Fitted:
    is_linear = job.settings.get("kernel") == "linear"
    settings: dict[str, Any] = {"C": 1.0 if is_linear else 3.0}
    if job.task == "regression":
        # All three are in the target's unit.
        spread = float(job.rows.target.std()) or 1.0
        settings = {"C": settings["C"] * spread, "epsilon": 0.1 * spread, "tol": 1e-3 * spread}
    settings |= job.settings
    settings.pop("max_rows", None)
    if is_linear and job.task != "regression":
        own = {key: settings[key] for key in settings.keys() - _KERNEL_SETTINGS}
        machine = LinearSVC(**own, random_state=job.seed)
    else:
        machine = (SVR if job.task == "regression" else SVC)(**settings)

    def fit_machine(rows: Rows) -> Fitted:
        if rows.weights is not None:
            # libsvm drops rows of no weight itself, and then misnumbers the classes.
            rows = replace(rows, weights=rows.weights.clip(1e-9 * rows.weights.max()))
        if job.task == "regression":
            return Fitted(fit_rows(machine, rows, job.task))
        return Fitted(fit_calibrated(machine, rows, job))

    if isinstance(machine, LinearSVC):
        power, most_rows = 1.0, len(job.rows)
    else:
        power, most_rows = 2.0, _MOST_ROWS
    most_rows = count_setting(job, "max_rows", most_rows)
    return fit_in_time(job, fit_machine, pilot_rows=400, power=power, most_rows=most_rows)
