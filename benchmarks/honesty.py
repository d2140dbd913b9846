"""Whether the leaderboard's figures hold on unseen rows, and what they cost.

    python -m benchmarks.honesty FOLDER [--only intervals|floor|cost]

The folder's suite.json lists its tables as {"name", "file", "target", "task", "rows"}.

intervals  Train on 3,000 rows of each large table. Then, 200 times, draw test rows and 20 times as
           many other rows: how often does the 95% test interval hold the score on the others?
floor      Train for a precision of 0.9 on half of the table with the rarest class, on several
           splits, and score the other half.
cost       The seconds that leak checks, splits and all the statistics take, for 12 models.
"""

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import ensemblist
from benchmarks.timing import cpu_name, print_table
from ensemblist.graph.node import Node, Output
from ensemblist.graph.plan import evaluate
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.links import Link
from ensemblist.manifest import DataRecord, Recipe
from ensemblist.metrics.scoring import score
from ensemblist.model import Answer
from ensemblist.schema.infer import infer_schema
from ensemblist.tables.reading import read_table
from ensemblist_training import splits
from ensemblist_training.comparing.assemble import assemble_version
from ensemblist_training.comparing.candidate import Candidate
from ensemblist_training.comparing.panel import Panel
from ensemblist_training.options import ColumnOptions, Goal
from ensemblist_training.preparing.dataset import prepare
from ensemblist_training.preparing.duplicates import find_copies
from ensemblist_training.rows import Rows

N_DRAWS, UNSEEN_TIMES, N_TRAINING_ROWS, LARGE = 200, 20, 3000, 15_000
FLOOR, N_FLOOR_SPLITS = 0.9, 6
# Rows, columns, classes (0 for a regression), and the validation rows of such a run.
SHAPES = [(1000, 12, 2, 850), (50_000, 15, 2, 42_000), (50_000, 15, 0, 42_000)]
SHAPES += [(20_000, 16, 26, 17_000), (20_000, 16, 200, 3400), (5000, 2000, 2, 4200)]
SHAPES += [(1_000_000, 30, 2, 30_000)]


def shuffled(folder, table, seed):
    return read_table(folder / table["file"]).frame.sample(fraction=1, shuffle=True, seed=seed)


def train(frame, table, **options):
    with TemporaryDirectory() as registry:
        options |= {"name": "it", "registry": registry, "task": table["task"], "budget": 120}
        return ensemblist.train(frame, table["target"], **options)


def interval_coverage(folder, table):
    frame = shuffled(folder, table, seed=0)
    version = train(frame[:N_TRAINING_ROWS], table, models=["lightgbm"])
    encoder, target = version.encoder, version.manifest.schema.target
    pool = frame[N_TRAINING_ROWS:]
    rows = Rows(encoder.encode(pool).matrix, encoder.encode_target(pool))
    scores, predicted = version.model().answer(rows.matrix)
    metrics = [version.manifest.metric, "accuracy" if target.classes else "mae"]
    n_test = min(1000, len(rows) // (UNSEEN_TIMES + 1))
    rng, hits = np.random.default_rng(0), {metric: [] for metric in metrics}
    for seed in range(N_DRAWS):
        drawn = rng.permutation(len(rows))[: n_test * (UNSEEN_TIMES + 1)]
        test, unseen = drawn[:n_test], drawn[n_test:]
        answers = [Answer(scores[part], predicted[part]) for part in (test, unseen)]
        truths = score(target, rows.target[unseen], answers[1], metrics=metrics).figures
        # As training measures the rows of --test.
        part = rows.take(test)
        panel = Panel(target, replace(part, groups=find_copies(part.matrix, part.target)), seed)
        for metric in metrics:
            low, high = panel.estimate(metric, answers[0], {}).interval()
            hits[metric].append(low <= truths[metric] <= high)
    return [[table["name"], name, n_test, f"{np.mean(held):.1%}"] for name, held in hits.items()]


def floor_on_unseen_rows(folder, table, seed):
    frame = shuffled(folder, table, seed)
    half = len(frame) // 2
    options = {"floor": {"precision": FLOOR}, "test": frame[half:], "seed": seed}
    record = (
        train(frame[:half], table, models=["lightgbm", "random_forest"], **options).model().record
    )
    low, high = record.standing.test_intervals["precision"]
    figures = record.validation["precision"], record.test["precision"], f"{low:.3f} to {high:.3f}"
    return [table["name"], seed, *figures, record.test["recall"], "yes" if high >= FLOOR else "no"]


def rarest_class_share(folder, table):
    labels = read_table(folder / table["file"]).column(table["target"])
    return labels.unique_counts().min() / len(labels)


def seconds_of(call):
    started = time.perf_counter()
    return call(), time.perf_counter() - started


def cost(n_rows, n_columns, n_classes, n_validation):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(n_rows, n_columns))
    matrix[:, ::2] = (matrix[:, ::2] * 20).round()
    slopes = rng.normal(size=(n_columns, max(n_classes, 1))) / matrix.std(axis=0)[:, None]
    raw = matrix @ slopes + rng.gumbel(size=(n_rows, slopes.shape[1]))
    y = raw.argmax(axis=1) if n_classes else raw[:, 0]
    table = read_table(pl.from_numpy(matrix, orient="row").with_columns(y=y))
    task = "multiclass" if n_classes else "regression"
    _, inferring = seconds_of(lambda: infer_schema(table, "y", task=task))
    columns = ColumnOptions(target="y", task=task)
    dataset, preparing = seconds_of(lambda: prepare(table, columns, Goal()))
    rows, target = dataset.rows, dataset.schema.target
    _, splitting = seconds_of(lambda: splits.folds(rows, target.task, 5, 0))

    validation, test = rows.take(np.arange(n_validation)), rows.take(np.arange(n_validation // 5))
    slopes = slopes[:, np.array(target.classes or [0])]
    candidates = []
    for number in range(12):
        step = Dense(slopes * rng.uniform(0.8, 1.2, slopes.shape), np.zeros(slopes.shape[1]))
        node = step(Node.input(n_columns))
        node = Link("softmax")(node) if n_classes else node
        candidates.append(
            Candidate(
                name=f"linear_{number}",
                recipe=Recipe(method="linear", family="base"),
                output=Output(node),
                validation=evaluate(node, validation.matrix),
                test=evaluate(node, test.matrix),
            )
        )
    counts = {"n_rows": n_rows, "n_validation_rows": n_validation, "n_test_rows": len(test)}
    _, assembling = seconds_of(
        lambda: assemble_version(
            candidates,
            schema=dataset.schema,
            goal=Goal(),
            metric=dataset.metric,
            validation=validation,
            test=test,
            training=rows,
            data=DataRecord(sha256="", validation_method="", refit=False, **counts),
            origin="trained",
            settings={},
            notes=[],
            seed=0,
        )
    )
    seconds = [max(preparing - inferring, 0.0), splitting, assembling]
    return [f"{n_rows:,}", n_columns, n_classes or "", *seconds, f"{sum(seconds) / 60:.1%}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["intervals", "floor", "cost"])
    arguments = parser.parse_args()
    folder, tables = arguments.folder, json.loads((arguments.folder / "suite.json").read_text())
    print(f"{cpu_name()}\n")
    if arguments.only in (None, "intervals"):
        large = [table for table in tables if table["rows"] >= LARGE]
        lines = (line for table in large for line in interval_coverage(folder, table))
        print_table(["Table", "Metric", "Test rows", f"Held in {N_DRAWS} draws"], lines)
    if arguments.only in (None, "floor"):
        binary = [table for table in tables if table["task"] == "binary"]
        rarest = min(binary, key=lambda table: rarest_class_share(folder, table))
        header = ["Table", "Split", "Validation precision", "Unseen precision", "Its interval"]
        lines = (floor_on_unseen_rows(folder, rarest, seed) for seed in range(N_FLOOR_SPLITS))
        print_table([*header, "Unseen recall", f"Holds {FLOOR}"], lines)
    if arguments.only in (None, "cost"):
        header = ["Rows", "Columns", "Classes", "Leak checks, s", "Splits, s", "Statistics, s"]
        print_table([*header, "Share of 60 s"], (cost(*shape) for shape in SHAPES))


if __name__ == "__main__":
    main()
