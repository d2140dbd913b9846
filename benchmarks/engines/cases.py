"""The models that the engines are timed on, and their made-up rows."""

import pickle
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

CACHE = Path("build/engines")
"""Fitted models and the peers' compiled code, which take minutes to make."""
REGISTRY = CACHE / "models"
_N_TRAINING_ROWS = 20_000


class Case(NamedTuple):
    estimator: str
    settings: dict[str, Any]
    n_columns: int = 12
    n_classes: int = 2
    """0 for a regression."""
    gaps: float = 0.0
    levels: tuple[int, ...] = ()
    """The first columns are categories, with so many levels each."""


def _lightgbm(n_trees: int, n_leaves: int = 31, kind: str = "Classifier", **more: Any) -> Any:
    settings = {"n_estimators": n_trees, "num_leaves": n_leaves, "learning_rate": 0.05}
    return f"lightgbm.LGBM{kind}", {**settings, "verbose": -1, "n_jobs": 1, **more}


_FOREST = "sklearn.ensemble.RandomForestClassifier"
_CATBOOST = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
CASES = {
    "lightgbm_500x31": Case(*_lightgbm(500)),
    "lightgbm_100x31_5_columns": Case(*_lightgbm(100, kind="Regressor"), n_columns=5, n_classes=0),
    "lightgbm_2000x15": Case(*_lightgbm(2000, 15)),
    "lightgbm_300x127_gaps": Case(*_lightgbm(300, 127), gaps=0.1),
    "lightgbm_500_columns": Case(*_lightgbm(500, colsample_bytree=0.1), n_columns=500),
    "lightgbm_categories": Case(*_lightgbm(500), levels=(4, 12, 30, 100)),
    "lightgbm_10_classes": Case(*_lightgbm(60), n_classes=10),
    "xgboost_500_depth_6": Case(
        "xgboost.XGBClassifier", {"n_estimators": 500, "learning_rate": 0.05, "n_jobs": 1}
    ),
    "catboost_1000_depth_6": Case("catboost.CatBoostClassifier", {"iterations": 1000, **_CATBOOST}),
    "forest_250_depth_8": Case(_FOREST, {"n_estimators": 250, "max_depth": 8}),
    "forest_100_deep": Case(_FOREST, {"n_estimators": 100}),
    "forest_100_deep_regression": Case(
        "sklearn.ensemble.RandomForestRegressor", {"max_features": 0.33}, n_classes=0
    ),
    "forest_100_deep_26_classes": Case(_FOREST, {"min_samples_leaf": 3}, n_classes=26),
}


def rows_of(case: Case, n_rows: int, seed: int = 1) -> NDArray[np.float64]:
    """Skewed, whole and bell-shaped columns. All fit in float32, which some peers insist on."""
    rng = np.random.default_rng(seed)
    rows = rng.standard_normal((n_rows, case.n_columns), np.float32)
    rows[:, 1::3] = np.exp(rows[:, 1::3])
    rows[:, 2::3] = np.round(rows[:, 2::3] * 5)
    for column, n_levels in enumerate(case.levels):
        rows[:, column] = np.floor(rng.random(n_rows) ** 2 * n_levels)
    if case.gaps:
        rows[rng.random(rows.shape) < case.gaps] = np.nan
    return rows.astype(np.float64)


def fitted(name: str) -> Any:
    path = CACHE / f"{name}.pickle"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(_fit(CASES[name])))
    return pickle.loads(path.read_bytes())


def target_of(case: Case, rows: NDArray[np.float64]) -> NDArray[Any]:
    """What a small random network makes of the first columns, with noise."""
    rng = np.random.default_rng(0)
    causes = np.nan_to_num(rows[:, :40])
    for column, n_levels in enumerate(case.levels):
        causes[:, column] = rng.normal(size=n_levels)[causes[:, column].astype(int)]
    causes = (causes - causes.mean(axis=0)) / causes.std(axis=0)
    hidden = np.tanh(causes @ rng.normal(size=(causes.shape[1], 16)) / 2)
    scores = hidden @ rng.normal(size=(16, case.n_classes or 1))
    scores += rng.normal(size=scores.shape)
    return scores.argmax(axis=1) if case.n_classes else scores[:, 0]


def _fit(case: Case) -> Any:
    rows = rows_of(case, _N_TRAINING_ROWS, seed=0)
    module, _, kind = case.estimator.rpartition(".")
    estimator = getattr(import_module(module), kind)(random_state=0, **case.settings)
    categories = {"categorical_feature": list(range(len(case.levels)))} if case.levels else {}
    return estimator.fit(rows, target_of(case, rows), **categories)
