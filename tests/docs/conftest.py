"""What the docs' examples take for granted: files, predictors, variables and a running service."""

import shutil
from importlib import resources

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline

import ensemblist
from tests.serving import running_server


def passengers(seed):
    rng = np.random.default_rng(seed)
    age, sex = rng.uniform(1, 70, 300).round(1), rng.choice(["male", "female"], 300)
    pclass = rng.integers(1, 4, 300)
    luck = 4 * (sex == "female") - age / 20 - pclass + rng.normal(size=300)
    return pd.DataFrame({"Age": age, "Sex": sex, "Pclass": pclass, "Survived": (luck > -2) * 1})


def customers(seed):
    table = passengers(seed).rename(columns={"Survived": "churned"})
    return table.assign(id=table.index + 1)


def fitted(estimator):
    table = passengers(0)
    numbers = make_column_transformer(("passthrough", ["Age", "Pclass"]))
    return make_pipeline(numbers, estimator).fit(table.drop(columns="Survived"), table["Survived"])


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    shutil.copy(resources.files("ensemblist_training") / "demo" / "penguins.csv", folder)
    for name in ("passengers", "validation", "new", "rows"):
        passengers(1).to_csv(folder / f"{name}.csv", index=False)
    for name in ("sales", "customers", "october"):
        customers(1).to_csv(folder / f"{name}.csv", index=False)

    def train(name, table, target, model):
        options = {"registry": folder / "models", "splits": {"folds": 2}, "budget": 600}
        ensemblist.train(table, target, name=name, models=[model], **options)

    train("titanic", passengers(0), "Survived", "lightgbm")
    train("titanic", passengers(0), "Survived", "linear")
    train("ages", passengers(0), "Age", "linear")
    # With its labels reversed, so that retraining finds a better model.
    train("churn", customers(0).eval("churned = 1 - churned"), "churned", "linear")
    booster = GradientBoostingClassifier(n_estimators=5, random_state=0)
    joblib.dump(fitted(booster), folder / "models" / "GB_model.pkl")
    return folder


@pytest.fixture(scope="package")
def server(folder):
    with running_server(folder / "models") as server:
        yield server


@pytest.fixture
def variables():
    return {
        "ensemblist": ensemblist,
        "frame": passengers(1),
        "rows": passengers(2).head(3),
        "forest": fitted(RandomForestClassifier(5, random_state=0)),
    }
