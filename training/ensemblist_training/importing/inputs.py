"""Which columns a fitted model takes, and in what order."""

from collections.abc import Iterator
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.utils.validation import check_is_fitted

from ensemblist.errors import CompileError
from ensemblist_training.compilers.estimators import library_of

_AROUND_ONE = (
    FixedThresholdClassifier | FrozenEstimator | SelectFromModel | TunedThresholdClassifierCV
)


def fitted_columns(estimator: Any) -> tuple[list[str] | None, int | None]:
    """Their names, where it was fitted with any, and their number, where it says."""
    _require_fitted(estimator)
    for part in _first_to_read(estimator):
        names, n_columns = _own_columns(part)
        if n_columns:
            return names, n_columns
    return None, None


def _require_fitted(estimator: Any) -> None:
    if isinstance(estimator, dict | list | tuple):
        raise CompileError(
            f"It holds a {type(estimator).__name__}, not a model. Save each model to its own file."
        )
    if hasattr(estimator, "best_params_") and not hasattr(estimator, "best_estimator_"):
        raise CompileError("The search kept no model. Run it again with refit=True.")
    last = estimator
    if isinstance(last, FixedThresholdClassifier):
        # It needs no fit of its own.
        last = getattr(last, "estimator_", last.estimator)
    while hasattr(last, "steps"):
        last = last.steps[-1][1]
    try:
        if isinstance(last, BaseEstimator) and hasattr(last, "fit"):
            check_is_fitted(last)
        elif library_of(last) == "catboost" and not last.is_fitted():
            raise NotFittedError
    except NotFittedError:
        raise CompileError("It has not been fitted. Fit it, and save it again.") from None


def _first_to_read(estimator: Any) -> Iterator[Any]:
    """The innermost parts, in the order that a row meets them.

    A wrapper only copies the columns from one of its parts, and a pickled CatBoost tells it none.
    """
    parts = _parts(estimator)
    for part in parts:
        yield from _first_to_read(part)
    if not parts:
        yield estimator


def _parts(estimator: Any) -> list[Any]:
    if hasattr(estimator, "steps"):
        return [step for _, step in estimator.steps]
    if isinstance(estimator, _AROUND_ONE):
        # Around a model that is already fitted, these need no fit of their own.
        return [vars(estimator).get("estimator_", estimator.estimator)]
    if hasattr(estimator, "named_estimators_"):
        return sorted(estimator.estimators_, key=_changes_names)
    if hasattr(estimator, "calibrated_classifiers_"):
        return [estimator.calibrated_classifiers_[0].estimator]
    inner = (getattr(estimator, name, None) for name in ("best_estimator_", "regressor_"))
    return [part for part in inner if part is not None]


def _changes_names(estimator: Any) -> bool:
    """LightGBM writes a space in a name as an underscore, which the other members would refuse."""
    return library_of(next(_first_to_read(estimator))) == "lightgbm"


def _own_columns(estimator: Any) -> tuple[list[str] | None, int]:
    library = library_of(estimator)
    if library == "xgboost" and hasattr(estimator, "num_features"):
        names, n_columns = estimator.feature_names, estimator.num_features()
    elif library == "lightgbm":
        names = getattr(estimator, "booster_", estimator).feature_name()
        n_columns = len(names)
    elif library == "catboost":
        names, n_columns = estimator.feature_names_, len(estimator.feature_names_)
    else:
        names = getattr(estimator, "feature_names_in_", None)
        n_columns = getattr(estimator, "n_features_in_", 0)
    # The boosters make up names for an array's columns.
    made_up = [[f"{prefix}{i}" for i in range(n_columns)] for prefix in ("", "Column_")]
    if names is None or list(names) in made_up:
        return None, n_columns
    return list(map(str, names)), n_columns
