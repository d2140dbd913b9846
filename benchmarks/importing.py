"""Imported models against their originals, and the cost of importing a large forest.

python -m benchmarks.importing DATA_FOLDER    (which holds titanic.csv or titanic.csv.gz)
"""

import sys
import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier, StackingClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import ensemblist
from benchmarks.timing import cpu_name, print_table, side_by_side, use_cores

NUMBERS = ["Age", "SibSp", "Parch", "Fare"]
CATEGORIES = ["Pclass", "Sex", "Embarked"]


def titanic_models():
    boosting = GradientBoostingClassifier(n_estimators=250, learning_rate=0.01, random_state=0)
    forest = RandomForestClassifier(n_estimators=250, max_depth=8, random_state=0)
    stack = StackingClassifier([("gb", boosting), ("rf", forest)], cv=3)
    return {"GB_model": boosting, "RF_model": forest, "stacked_model": stack}


def in_a_pipeline(model):
    return make_pipeline(
        make_column_transformer(
            (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), NUMBERS),
            (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), CATEGORIES),
        ),
        model,
    )


def one_row(label, originals, frame, target):
    """Each side takes the row in the form that suits it: a frame, and a list of one dict."""
    n_fitted = len(frame) * 4 // 5
    with TemporaryDirectory() as folder:
        for name, original in originals.items():
            joblib.dump(original.fit(frame[:n_fitted], target[:n_fitted]), f"{folder}/{name}.pkl")
        data = frame.assign(Survived=target)[n_fitted:]
        files, registry = sorted(Path(folder).glob("*.pkl")), Path(folder, "models")
        ensemblist.import_models(files, data, target="Survived", name="titanic", registry=registry)
        models = {
            name: ensemblist.load("titanic", registry=registry, model=name.lower())
            for name in originals
        }
    rows = [(frame[i : i + 1], frame[i : i + 1].to_dict("records")) for i in range(200)]
    for name, model in models.items():
        theirs = originals[name].predict_proba
        difference = np.abs(theirs(frame) - model.predict_proba(frame)).max()
        assert difference < 1e-9
        times = side_by_side(
            {
                "theirs": lambda row, call=theirs: call(row[0]),
                "ours": lambda row, call=model.predict_proba: call(row[1]),
            },
            rows,
        )
        ratio = times["theirs"].median / times["ours"].median
        yield name, label, times["theirs"].median, *times["ours"], ratio, difference


def large_forests():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(16_000, 10)), columns=list("abcdefghij"))
    # Noise, so that the trees grow large.
    target = rng.integers(2, size=len(frame))
    forest = RandomForestClassifier(warm_start=True, max_features=1, random_state=0)
    data = frame.assign(target=target)[:1000]
    for n_trees in (35, 70, 140, 280):
        forest.set_params(n_estimators=n_trees).fit(frame, target)
        n_nodes = sum(tree.tree_.node_count for tree in forest.estimators_)
        with TemporaryDirectory() as folder:
            joblib.dump(forest, file := Path(folder, "forest.pkl"))
            options = {"target": "target", "name": "forest", "registry": Path(folder, "models")}
            start = time.perf_counter()
            ensemblist.import_models(file, data, **options)
            seconds = time.perf_counter() - start
            tracemalloc.start()
            ensemblist.import_models(file, data, **options)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        yield f"{n_nodes:,}", seconds, seconds / n_nodes * 1e6, peak / 1e6, peak / n_nodes


def main(folder):
    use_cores(1)
    print(f"One core of {cpu_name()}.\n")
    table = pd.read_csv(next(Path(folder).rglob("titanic.csv*")))
    raw, target = table[NUMBERS + CATEGORIES], table["Survived"]
    cleaned = pd.get_dummies(raw.fillna({"Age": raw["Age"].median()}), dtype=int)
    pipelines = {name: in_a_pipeline(model) for name, model in titanic_models().items()}
    print_table(
        ["Model", "Fitted", "scikit-learn µs", "Ours µs", "Ours p99", "Speed-up", "Difference"],
        [
            *one_row("in a pipeline", pipelines, raw, target),
            *one_row("on a cleaned table", titanic_models(), cleaned, target),
        ],
    )
    print_table(["Nodes", "Seconds", "µs a node", "Peak MB", "Bytes a node"], large_forests())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
