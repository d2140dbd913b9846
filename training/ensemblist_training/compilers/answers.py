"""Asking a library for its own answers, in the shapes that compiled models give."""

import warnings
from typing import Any

import numpy as np

from ensemblist.arrays import Integers, Matrix
from ensemblist_training.compilers.estimators import compilers_of, library_of


def library_scores(estimator: Any, rows: Any) -> Matrix:
    """What `Compiled.scores` should be for the rows: an array or a frame."""
    if _is_native(estimator):
        scores = compilers_of(library_of(estimator)).native_scores(estimator, rows)
    elif hasattr(estimator, "predict_proba"):
        scores = _ask(estimator.predict_proba, rows)
    elif (labels := library_labels(estimator, rows)) is not None:
        scores = labels[:, None] == np.arange(len(estimator.classes_))
    else:
        scores = _ask(estimator.predict, rows)
    return np.asarray(scores, np.float64).reshape(len(rows), -1)


def library_labels(estimator: Any, rows: Any) -> Integers | None:
    """The index of the class that `predict` gives, or None where it gives no class."""
    # CatBoost's regressor has an empty `classes_`.
    if _is_native(estimator) or len(getattr(estimator, "classes_", ())) == 0:
        return None
    labels = np.asarray(_ask(estimator.predict, rows)).reshape(-1, 1)
    return np.asarray((labels == np.asarray(estimator.classes_)).argmax(axis=1))


def _is_native(estimator: Any) -> bool:
    """Whether this is a booster's own object, rather than its scikit-learn wrapper."""
    return type(estimator).__name__ in ("Booster", "CatBoost")


def _ask(method: Any, rows: Any) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        return method(rows)
