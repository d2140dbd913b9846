"""Probabilities for classifiers whose own are missing or far off."""

from dataclasses import replace
from typing import Any

from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV

from ensemblist_training.methods.method import Job
from ensemblist_training.methods.sampling import with_every_class
from ensemblist_training.methods.scikit import fit_rows
from ensemblist_training.rows import Rows
from ensemblist_training.splits import hold_out

_HELD_SHARE = 0.3
# On fewer rows a temperature often finds no mistake to learn from, and then claims certainty.
_ROWS_FOR_TEMPERATURE = 500


def fit_calibrated(classifier: Any, rows: Rows, job: Job) -> CalibratedClassifierCV:
    """The classifier fitted on all the rows, with a calibration that was learned on a hold-out."""
    rest, held = hold_out(rows, job.task, _HELD_SHARE, job.seed)
    split = with_every_class(replace(job, rows=rows), rest), held if len(held) else rest
    is_tempered = job.task == "multiclass" and len(held) >= _ROWS_FOR_TEMPERATURE
    method = "temperature" if is_tempered else "sigmoid"
    calibrated = CalibratedClassifierCV(classifier, method=method, cv=[split], ensemble=True)
    fit_rows(calibrated, rows, job.task)
    # As `ensemble=False` would, but that needs folds that cover every row, which time rules out.
    calibrated.calibrated_classifiers_[0].estimator = fit_rows(clone(classifier), rows, job.task)
    return calibrated
