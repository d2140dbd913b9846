"""Describing an imported model in the words that trained ones have."""

from collections.abc import Sequence
from typing import Any

from ensemblist.manifest import Family, Recipe
from ensemblist_training.importing.wrappers import named_members

# By a part of the class's full name.
_METHODS: dict[str, tuple[str, Family]] = {
    ".AdaBoost": ("adaboost", "boosting"),
    ".Bagging": ("bagging", "bagging"),
    ".ExtraTrees": ("extra_trees", "bagging"),
    ".GradientBoosting": ("gradient_boosting", "boosting"),
    ".HistGradientBoosting": ("hist_gradient_boosting", "boosting"),
    ".LinearSV": ("linear", "base"),
    ".RandomForest": ("random_forest", "bagging"),
    ".Stacking": ("stacking", "stacking"),
    ".Voting": ("voting", "voting"),
    "catboost.": ("catboost", "boosting"),
    "lightgbm.": ("lightgbm", "boosting"),
    "sklearn.dummy.": ("constant", "base"),
    "sklearn.linear_model.": ("linear", "base"),
    "sklearn.naive_bayes.": ("naive_bayes", "base"),
    "sklearn.neighbors.": ("knn", "base"),
    "sklearn.neural_network.": ("mlp", "base"),
    "sklearn.svm.": ("svm", "base"),
    "sklearn.tree.": ("decision_tree", "base"),
    "xgboost.": ("xgboost", "boosting"),
}


def recipe_of(estimators: Sequence[Any]) -> Recipe:
    """`estimators` are a model's parts, each wrapper before its members."""
    described = [
        (estimator, *found) for estimator in estimators if (found := _method_of(type(estimator)))
    ]
    main, method, family = next(iter(described), (estimators[-1], "other", "base"))
    return Recipe(
        method=method,
        family=family,
        settings={"estimator": type(main).__name__},
        members=dict.fromkeys(named_members(main) if family in ("voting", "stacking") else ()),
        holds_training_rows=any(each in ("knn", "svm") for _, each, _ in described),
    )


def _method_of(kind: type) -> tuple[str, Family] | None:
    name = f"{kind.__module__}.{kind.__name__}"
    return next((method for part, method in _METHODS.items() if part in name), None)
