"""Describing an imported model in the words that trained ones have."""

from collections.abc import Sequence
from typing import Any

from ensemblist.registry.manifest import Family, Recipe
from ensemblist_training.compilers.estimators import library_of
from ensemblist_training.importing.wrappers import named_members

# By the start of a class's name, or by its library.
_METHODS: dict[str, tuple[str, Family]] = {
    "AdaBoost": ("adaboost", "boosting"),
    "Bagging": ("bagging", "bagging"),
    "DecisionTree": ("decision_tree", "base"),
    "ExtraTrees": ("extra_trees", "bagging"),
    "GradientBoosting": ("gradient_boosting", "boosting"),
    "HistGradientBoosting": ("hist_gradient_boosting", "boosting"),
    "KNeighbors": ("knn", "base"),
    "MLP": ("mlp", "base"),
    "RandomForest": ("random_forest", "bagging"),
    "Stacking": ("stacking", "stacking"),
    "Voting": ("voting", "voting"),
    "catboost": ("catboost", "boosting"),
    "lightgbm": ("lightgbm", "boosting"),
    "xgboost": ("xgboost", "boosting"),
}
_KEEP_ROWS = ("KNeighbors", "NuSV", "SVC", "SVR")


def recipe_of(estimators: Sequence[Any]) -> Recipe:
    """`estimators` are a model's parts, each wrapper before its members."""
    main, (method, family) = estimators[-1], (type(estimators[-1]).__name__, "base")
    for estimator in estimators:
        names = type(estimator).__name__, library_of(estimator)
        if found := [
            start for start in _METHODS if names[0].startswith(start) or start == names[1]
        ]:
            main, (method, family) = estimator, _METHODS[found[0]]
            break
    members: dict[str, float | None] = {}
    if family in ("voting", "stacking"):
        members = dict.fromkeys(named_members(main))
    return Recipe(
        method=method,
        family=family,
        settings={"estimator": type(main).__name__},
        members=members,
        holds_training_rows=any(type(each).__name__.startswith(_KEEP_ROWS) for each in estimators),
    )
