"""Test error after a fixed budget, on every table of a folder, beside the peers that are installed.

    python -m benchmarks.accuracy FOLDER [--budget 30] [--salt a] [--peers] [--against peers.json]

The folder's suite.json lists its tables as {"name", "file", "target", "task"}. Row i is a test row
when crc32("<name><salt>:<i>") % 4 == 0. Judge a design on fresh salts, and report with none.
"""

import argparse
import json
import subprocess
import sys
import time
import zlib
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error

import ensemblist
from benchmarks.timing import cpu_name

METRICS = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "rmse"}
PEER_BUDGET = 60


def error(task, truth, classes, scores):
    """1 - ROC AUC, log loss or RMSE."""
    if task == "regression":
        return root_mean_squared_error(truth.cast(float), scores)
    index = {str(label).casefold(): i for i, label in enumerate(classes)}
    codes = [index[label.casefold()] for label in truth]
    if task == "binary":
        return 1 - roc_auc_score(codes, scores[:, 1])
    return log_loss(codes, scores, labels=range(len(classes)))


def split(folder, table, salt, scratch):
    frame = pl.read_csv(folder / table["file"], infer_schema=False)
    keys = (f"{table['name']}{salt}:{i}".encode() for i in range(len(frame)))
    is_test = pl.Series([zlib.crc32(key) % 4 == 0 for key in keys])
    frame.filter(~is_test).write_csv(scratch / "train.csv")
    frame.filter(is_test).write_csv(scratch / "test.csv")
    return frame.filter(is_test)


def ours(table, test, budget, scratch, every_model):
    task = table["task"]
    command = [sys.executable, "-m", "ensemblist", "train", scratch / "train.csv"]
    command += ["--target", table["target"], "--task", task, "--metric", METRICS[task]]
    started = time.monotonic()
    command += ["--budget", str(budget), "--registry", scratch]
    done = subprocess.run(command, capture_output=True, text=True)
    seconds = time.monotonic() - started
    if done.returncode:
        sys.exit(done.stderr)

    def error_of(model):
        scores = model.predict_proba(test) if model.classes else model.predict(test)
        return error(task, test[table["target"]], model.classes, scores)

    if every_model:
        print(done.stderr, end="")
        for record in json.loads((scratch / "train/1/manifest.json").read_text())["models"]:
            model = ensemblist.load("train", scratch, record["name"])
            recipe = model.record.recipe
            shown = {key: recipe.settings.get(key) for key in ("learning_rate", "rounds")}
            weights = {name: round(weight or 0, 2) for name, weight in recipe.members.items()}
            figures = f"{error_of(model):9.5g} {recipe.training_seconds:5.1f} s"
            print(f"{model.name:18}", figures, f"{record['one_row_us']} us", weights or shown)
    champion = ensemblist.load("train", scratch)
    row = test.head(1).to_dicts()
    marks = [time.perf_counter()]
    for _ in range(300):
        champion.predict(row)
        marks.append(time.perf_counter())
    return error_of(champion), seconds, np.median(np.diff(marks)) * 1e6, champion.name


def autogluon(preset):
    def fit(table, train, test, scratch):
        from autogluon.tabular import TabularPredictor

        metric = METRICS[table["task"]].replace("rmse", "root_mean_squared_error")
        predictor = TabularPredictor(
            table["target"], table["task"], metric, str(scratch / preset), 0
        )
        predictor.fit(train, presets=preset, time_limit=PEER_BUDGET)
        if table["task"] == "regression":
            return [], predictor.predict(test).to_numpy()
        scores = predictor.predict_proba(test)
        return list(scores.columns), scores.to_numpy()

    return fit


def flaml(table, train, test, scratch):
    from flaml import AutoML

    is_regression, automl = table["task"] == "regression", AutoML()
    automl.fit(
        dataframe=train,
        label=table["target"],
        task="regression" if is_regression else "classification",
        metric=METRICS[table["task"]],
        time_budget=PEER_BUDGET,
        verbose=0,
    )
    test = test.drop(columns=table["target"])
    return (
        ([], automl.predict(test))
        if is_regression
        else (automl.classes_, automl.predict_proba(test))
    )


PEERS = {
    "AutoGluon best": ("autogluon", autogluon("best_quality_v150")),
    "AutoGluon default": ("autogluon", autogluon("medium_quality")),
    "FLAML": ("flaml", flaml),
}


def run_peers(table, test, scratch):
    import pandas as pd

    frames = [pd.read_csv(scratch / name) for name in ("train.csv", "test.csv")]
    return {
        peer: error(table["task"], test[table["target"]], *fit(table, *frames, scratch))
        for peer, (module, fit) in PEERS.items()
        if find_spec(module)
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--budget", type=float, default=30)
    parser.add_argument("--salt", default="")
    parser.add_argument("--only", help="Comma-separated table names.")
    parser.add_argument("--peers", action="store_true", help=f"Run them, {PEER_BUDGET} s each.")
    parser.add_argument("--against", type=Path, help="Stored errors, as {table: {peer: error}}.")
    parser.add_argument("--every-model", action="store_true", help="Show each model's error too.")
    arguments = parser.parse_args()
    stored = json.loads(arguments.against.read_text()) if arguments.against else {}

    print(f"{cpu_name()}; budget {arguments.budget:g} s")
    ratios, errors, latencies = {}, [], []
    for table in json.loads((arguments.folder / "suite.json").read_text()):
        if arguments.only and table["name"] not in arguments.only.split(","):
            continue
        with TemporaryDirectory() as folder:
            scratch = Path(folder)
            test = split(arguments.folder, table, arguments.salt, scratch)
            own, seconds, us, champion = ours(
                table, test, arguments.budget, scratch, arguments.every_model
            )
            peers = stored.get(table["name"], {})
            peers |= run_peers(table, test, scratch) if arguments.peers else {}
        peers |= {"the best peer": min(peers.values())} if peers else {}
        for peer, theirs in peers.items():
            ratios.setdefault(peer, []).append(own / theirs)
        errors.append(own)
        latencies.append(us)
        against = "  ".join(f"{own / theirs:5.3f}" for theirs in peers.values())
        line = (
            f"{table['name']:20} {own:10.5g} {seconds:5.1f} s {us:5.0f} us  {against}  {champion}"
        )
        print(line, flush=True)
    print(f"Geometric mean of the errors: {geometric_mean(errors):.5g}")
    print(f"  of the champions' times for one row: {geometric_mean(latencies):.0f} us")
    for peer, values in ratios.items():
        print(f"  our error / that of {peer}: {geometric_mean(values):.3f}")
    if not ratios:
        print("No peer was run.")


if __name__ == "__main__":
    main()
