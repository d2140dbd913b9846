"""Jobs on the small tables, in the encoding that each method takes."""

import numpy as np

from ensemblist.graph.node import Node
from ensemblist.graph.plan import evaluate
from ensemblist_training.compilers.estimators import compile_estimator
from ensemblist_training.methods.catalogue import METHODS
from ensemblist_training.methods.method import Job
from ensemblist_training.rows import Rows
from tests.compilers.tables import CATEGORY, N_LEVELS, table

# Enough to learn the table, and no more.
QUICK = {
    "adaboost": {"n_estimators": 8},
    "bagging": {"n_estimators": 5},
    "catboost": {"iterations": 20, "learning_rate": 0.3, "depth": 3},
    "extra_trees": {"n_estimators": 8},
    "gradient_boosting": {"n_estimators": 15, "learning_rate": 0.3},
    "hist_gradient_boosting": {"max_iter": 15, "learning_rate": 0.3},
    "lightgbm": {"n_estimators": 15, "learning_rate": 0.3},
    "mlp": {"hidden_layer_sizes": (16,), "max_iter": 10, "learning_rate_init": 0.02},
    "random_forest": {"n_estimators": 8},
    "xgboost": {"n_estimators": 15, "learning_rate": 0.3},
}


def rows_for(encoding, task, n_rows=240, seed=0):
    matrix, target = table(
        task, gaps=encoding not in ("filled", "scaled"), n_rows=n_rows, seed=seed
    )
    if encoding == "scaled":
        matrix[:, CATEGORY] %= 2
    return Rows(matrix, target)


def job_for(name, task, settings=None, n_rows=240, **changes):
    settings = QUICK.get(name, {}) | (settings or {})
    encoding = METHODS[name].encoding
    encoding = encoding(settings) if callable(encoding) else encoding
    has_codes = encoding in ("codes", "native")
    fields = {
        "rows": rows_for(encoding, task, n_rows),
        "stopping_rows": rows_for(encoding, task, 100, seed=1),
        "task": task,
        "n_levels": np.array([0, 0, 0, N_LEVELS * has_codes], np.int32),
        "feature_names": ["size", "age", "floor", "town"],
        "level_names": {CATEGORY: ["Ely", "Rye", "Wells"]} if has_codes else {},
        "settings": settings,
    }
    return Job(**fields | changes)


def scores_of(fitted, matrix):
    return evaluate(compile_estimator(fitted.estimator, Node.input(matrix.shape[1])).scores, matrix)
