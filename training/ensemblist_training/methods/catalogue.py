"""The methods that fit one model. Each is a module here with `fit` and `known_settings`."""

from functools import partial
from importlib import import_module
from typing import Any

from ensemblist.errors import InputError, suggest
from ensemblist.manifest import Family
from ensemblist.schema.columns import Task
from ensemblist_training.methods.method import Encoding, Method

_CLASSIFICATION: tuple[Task, ...] = ("binary", "multiclass")


def _call(module: str, function: str, argument: Any) -> Any:
    """A method's module loads when it is first needed, and its library with it."""
    return getattr(import_module(f"{__package__}.{module}"), function)(argument)


def _method(name: str, family: Family, encoding: Any, **traits: Any) -> Method:
    fit, known_settings = partial(_call, name, "fit"), partial(_call, name, "known_settings")
    return Method(
        name=name,
        family=family,
        fit=fit,
        encoding=encoding,
        known_settings=known_settings,
        **traits,
    )


def base_of(settings: dict[str, Any]) -> Method:
    """The method that `bagging` repeats."""
    name = settings.get("base", "decision_tree")
    choices = [other for other in METHODS if other != "bagging"]
    if name not in choices:
        raise InputError(f"bagging has no base learner {name!r}. {suggest(str(name), choices)}")
    return METHODS[name]


def _encoding_of_base(settings: dict[str, Any]) -> Encoding:
    encoding = base_of(settings).encoding
    return encoding(settings.get("base_settings", {})) if callable(encoding) else encoding


_ALL = [
    _method("decision_tree", "base", "numeric"),
    _method("linear", "base", "scaled"),
    _method("knn", "base", "scaled", holds_training_rows=True),
    _method("naive_bayes", "base", "codes", tasks=_CLASSIFICATION),
    _method("bayes_net", "base", "codes", tasks=_CLASSIFICATION),
    _method("rules", "base", "codes"),
    _method("svm", "base", "scaled", holds_training_rows=True),
    _method("mlp", "base", "scaled", stops_early=True),
    _method("mlp_soap", "base", "scaled", stops_early=True),
    _method("bagging", "bagging", _encoding_of_base),
    _method("random_forest", "bagging", "numeric"),
    _method("extra_trees", "bagging", "numeric"),
    _method("adaboost", "boosting", "filled"),
    _method("gradient_boosting", "boosting", "filled", stops_early=True),
    _method("hist_gradient_boosting", "boosting", "native", stops_early=True),
    _method("lightgbm", "boosting", "native", stops_early=True),
    _method("xgboost", "boosting", "native", stops_early=True, extra="xgboost"),
    _method("catboost", "boosting", "numeric", stops_early=True, extra="catboost"),
]
METHODS = {method.name: method for method in _ALL}


def check_settings(name: str, settings: dict[str, Any], task: Task) -> None:
    """Raise InputError for a key that the method, or the base learner of a bag, does not know."""
    known = METHODS[name].known_settings(task)
    for key in settings:
        if key not in known:
            raise InputError(f"{name} has no setting {key!r}. {suggest(key, sorted(known))}")
    if name == "bagging":
        base, base_settings = base_of(settings), settings.get("base_settings", {})
        if task not in base.tasks:
            raise InputError(f"{base.name} has no form for {task}. Give bagging another base.")
        if not isinstance(base_settings, dict):
            raise InputError("bagging's base_settings must be a table, such as { max_depth = 3 }.")
        check_settings(base.name, base_settings, task)


def underlying_method(name: str, settings: dict[str, Any]) -> Method:
    """The method that does the learning: for a bag, its base."""
    return base_of(settings) if name == "bagging" else METHODS[name]
