"""One LightGBM model of 500 trees, in the form that each server takes, and rows to send it."""

import subprocess
import sys
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import polars as pl
from sklearn.datasets import make_classification

NAME = "trees"
COLUMNS = [f"x{idx}" for idx in range(12)]


def make_rows(n_rows: int, seed: int = 1) -> pl.DataFrame:
    return pl.DataFrame(np.random.default_rng(seed).normal(0, 2, (n_rows, 12)).round(3), COLUMNS)


def publish(folder: Path) -> lightgbm.LGBMClassifier:
    """Fit the model, write `model.txt`, and import it into the registry `models`."""
    features, target = make_classification(10_000, 12, n_informative=8, flip_y=0.1, random_state=0)
    frame = pl.DataFrame(features.round(3), COLUMNS)
    model = lightgbm.LGBMClassifier(n_estimators=500, n_jobs=1, verbose=-1).fit(frame, target)
    model.booster_.save_model(folder / "model.txt")
    joblib.dump(model, folder / "lightgbm.joblib")
    frame.with_columns(target=target).head(2000).write_csv(folder / "data.csv")
    command = f"import lightgbm.joblib --data data.csv --target target --name {NAME}"
    subprocess.run(
        [sys.executable, "-m", "ensemblist", *command.split(), "--registry", "models"],
        cwd=folder,
        check=True,
        stdout=subprocess.DEVNULL,
    )
    return model
