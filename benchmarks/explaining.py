"""Tree contributions against those of LightGBM and of the `shap` package, on one core.

python -m benchmarks.explaining
"""

from collections.abc import Callable, Iterator
from typing import Any

import lightgbm
import numpy as np
import shap
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor

from benchmarks.timing import cpu_name, print_table, side_by_side, use_cores
from ensemblist.arrays import Matrix
from ensemblist.graph.node import Node
from ensemblist.manifest import ModelRecord, Recipe
from ensemblist.model import Model
from ensemblist.schema.columns import Column, Schema, Target
from ensemblist.schema.encoder import Encoder
from ensemblist_training.compilers.estimators import compile_estimator

N_COLUMNS = 12
BATCH_SIZES = (1, 100)
TOLERANCE = 1e-6
QUIET: dict[str, Any] = {"verbose": -1, "n_jobs": 1}
ESTIMATORS = {
    "LightGBM, 500 trees of 31 leaves": lightgbm.LGBMRegressor(n_estimators=500, **QUIET),
    "LightGBM, 100 of 127": lightgbm.LGBMRegressor(n_estimators=100, num_leaves=127, **QUIET),
    "LightGBM, 500 of 4": lightgbm.LGBMRegressor(n_estimators=500, num_leaves=4, **QUIET),
    "Random forest, 50 of depth 8": RandomForestRegressor(50, max_depth=8, max_features=0.3),
    "Random forest, 10 deep": RandomForestRegressor(10, max_features=0.3),
}


def model_of(estimator: Any) -> Model:
    columns = [Column(name=f"x{i}", type="number", example=0.5) for i in range(N_COLUMNS)]
    schema = Schema(columns=columns, target=Target(name="y", task="regression"))
    recipe = Recipe(method="trees", family="base")
    record = ModelRecord(name="trees", recipe=recipe, validation={}, test={}, one_row_us=1.0)
    return Model(
        record, compile_estimator(estimator, Node.input(N_COLUMNS)).output, Encoder(schema)
    )


def explainers(estimator: Any) -> dict[str, Callable[[Matrix], Matrix]]:
    model, theirs = model_of(estimator), shap.TreeExplainer(estimator)
    calls = {
        "Ensemblist": lambda rows: model.explain(rows).contributions,
        "shap": lambda rows: theirs.shap_values(rows, check_additivity=False),
    }
    if booster := getattr(estimator, "booster_", None):
        calls["LightGBM"] = lambda X: booster.predict(X, pred_contrib=True, num_threads=1)[:, :-1]
    return calls


def measure() -> Iterator[list[object]]:
    X, y = make_friedman1(10_000, N_COLUMNS, noise=1.0, random_state=0)
    for title, estimator in ESTIMATORS.items():
        calls = explainers(estimator.set_params(random_state=0).fit(X[1000:], y[1000:]))
        ours, *others = (call(X[:20]) for call in calls.values())
        difference = max(np.abs(ours - other).max() for other in others) / y.std()
        if difference > TOLERANCE:
            raise SystemExit(f"{title}: contributions differ by {difference:.1e} of the scale.")
        for size in BATCH_SIZES:
            timings = side_by_side(calls, np.split(X[:1000], 1000 // size), seconds=0.3)
            us = {name: timing.median / size for name, timing in timings.items()}
            own = us.pop("Ensemblist")
            speedup = f"{min(us.values()) / own:.1f}x"
            yield [
                title,
                size,
                own,
                us.get("LightGBM", ""),
                us["shap"],
                speedup,
                f"{difference:.0e}",
            ]


def main() -> None:
    use_cores(1)
    print(f"Microseconds a row, on one core of {cpu_name()}.\n")
    header = ["Model", "Rows", "Ensemblist", "LightGBM", "shap", "Speed-up", "Largest difference"]
    print_table(header, measure())


if __name__ == "__main__":
    main()
