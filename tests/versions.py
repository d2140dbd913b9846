"""Small versions made by hand from steps, for tests that need something to publish."""

from dataclasses import replace
from datetime import UTC, datetime

import msgspec
import numpy as np

from ensemblist.drift.reference import make_reference
from ensemblist.graph.node import Node, Output
from ensemblist.graph.steps.columns import Concatenate, Select
from ensemblist.graph.steps.combiners import Mean
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.encodings import OneHot
from ensemblist.graph.steps.links import Link
from ensemblist.graph.steps.scaling import Fill, Standardize
from ensemblist.graph.steps.trees import LEAF, Tree, Trees
from ensemblist.manifest import DataRecord, Manifest, ModelRecord, Recipe
from ensemblist.schema.columns import Column, Schema, Target
from ensemblist.version import Version

TASKS = ("binary", "multiclass", "regression")
CITIES = ["Lyon", "Oslo", "Pune"]
COLUMNS = [
    Column(name="age", type="number", example=40),
    Column(name="income", type="number", example=3000.0),
    Column(name="city", type="category", example="Lyon", levels=CITIES),
    Column(name="member", type="boolean", example=True),
]
TARGETS = {
    "binary": Target(name="churned", task="binary", classes=[0, 1]),
    "multiclass": Target(name="plan", task="multiclass", classes=["basic", "plus", "pro"]),
    "regression": Target(name="spend", task="regression"),
}
FAMILIES = {
    "averaging": "voting",
    "lightgbm": "boosting",
    "random_forest": "bagging",
    "linear": "base",
    "decision_tree": "base",
}
_CENTRES = np.array([40.0, 3000.0, 1.0, 0.5])
_SPREADS = np.array([12.0, 900.0, 0.7, 0.2])


def make_version(task="binary", seed=0, n_trees=5):
    """Five models with random parameters, of which `averaging` is the champion."""
    schema = Schema(columns=COLUMNS, target=TARGETS[task])
    random = np.random.default_rng(seed)
    rows = Node.input(schema.width)
    n_scores = len(schema.target.classes) or 1
    n_margins = n_scores if task == "multiclass" else 1

    def linked(margins):
        link = {"binary": "two_classes", "multiclass": "softmax"}.get(task)
        return Link(link)(margins) if link else margins

    def leaves(n):
        return (
            random.dirichlet(np.ones(n_scores), n) if n_scores > 1 else random.normal(size=(n, 1))
        )

    def forest(size):
        trees = [make_tree(random, leaves(15) / size) for _ in range(size)]
        return Trees.of(trees, np.zeros(n_scores))(rows)

    boosted = [
        make_tree(random, random.normal(size=(15, 1)) / np.sqrt(n_trees), idx % n_margins)
        for idx in range(n_trees * n_margins)
    ]
    numbers = Select([0, 1, 3])(Standardize(_CENTRES, _SPREADS)(Fill(_CENTRES)(rows)))
    features = Concatenate()(numbers, OneHot([len(CITIES)])(Select([2])(rows)))
    weights = random.normal(size=(features.width, n_margins)) / 2
    members = {
        "lightgbm": linked(Trees.of(boosted, np.zeros(n_margins))(rows)),
        "random_forest": forest(n_trees),
        "linear": linked(Dense(weights, np.zeros(n_margins))(features)),
    }
    scores = {"averaging": Mean(np.ones(3))(*members.values()), **members}
    scores["decision_tree"] = forest(1)
    return version_of(schema, {name: Output(node) for name, node in scores.items()})


def with_reference(version, rows):
    """The same version, as if it had been trained on these rows, so that it can show drift."""
    matrix = version.encoder.encode(rows).matrix
    predicted = {name: model.answer(matrix).predicted for name, model in version.models.items()}
    target = predicted[version.manifest.champion]
    reference = make_reference(version.manifest.schema, matrix, target, predicted)
    manifest = msgspec.structs.replace(version.manifest, drift_reference=reference)
    return replace(version, manifest=manifest)


def make_tree(random, values, first_output=0):
    """A full tree over `COLUMNS`, with a node for each row of `values`."""
    nodes = np.arange(len(values))
    feature = random.integers(len(COLUMNS), size=len(nodes))
    return Tree(
        feature=np.where(nodes < len(nodes) // 2, feature, LEAF),
        threshold=_CENTRES[feature] + _SPREADS[feature] * random.normal(size=len(nodes)),
        left=2 * nodes + 1,
        right=2 * nodes + 2,
        missing_left=random.random(len(nodes)) < 0.5,
        cover=800.0 / 2 ** np.floor(np.log2(nodes + 1)),
        values=values,
        first_output=first_output,
    )


def version_of(schema, outputs):
    """A version around any graph. The first model is the champion; the figures are made up."""
    is_regression = schema.target.task == "regression"

    def record(rank, name):
        loss = 0.4 + rank / 50
        figures = {"rmse": loss, "mae": loss / 2}
        if not is_regression:
            figures = {"log_loss": loss, "accuracy": 1.2 - loss, "roc_auc": 1.25 - loss}
        return ModelRecord(
            name=name,
            recipe=Recipe(method=name, family=FAMILIES.get(name, "base"), training_seconds=0.1),
            validation=figures,
            test=figures,
            one_row_us=10.0,
            threshold=0.5 if schema.target.task == "binary" else None,
        )

    manifest = Manifest(
        created=datetime(2026, 1, 1, tzinfo=UTC),
        origin="trained",
        schema=schema,
        metric="rmse" if is_regression else "log_loss",
        champion=next(iter(outputs)),
        models=[record(rank, name) for rank, name in enumerate(outputs)],
        data=DataRecord(
            sha256="0" * 64,
            n_rows=1000,
            n_validation_rows=800,
            n_test_rows=200,
            validation_method="5 folds",
            refit=True,
        ),
        settings={},
        libraries={},
        notes=[],
    )
    return Version(manifest, outputs)


def with_column(version, idx, **changes):
    """The same models, with some fields of one column changed."""
    schema = version.manifest.schema
    columns = list(schema.columns)
    columns[idx] = msgspec.structs.replace(columns[idx], **changes)
    schema = msgspec.structs.replace(schema, columns=columns)
    return replace(version, manifest=msgspec.structs.replace(version.manifest, schema=schema))


def make_rows(task="binary", n=20, seed=0, with_target=False):
    """Rows as a caller sends them. Every seventh has no age."""
    random = np.random.default_rng(seed)
    target = TARGETS[task]
    rows = [
        {
            "age": None if idx % 7 == 6 else int(random.integers(18, 80)),
            "income": round(float(random.normal(3000, 900)), 2),
            "city": CITIES[random.integers(len(CITIES))],
            "member": bool(random.integers(2)),
        }
        for idx in range(n)
    ]
    if with_target:
        values = target.classes or random.normal(size=n).round(3).tolist()
        for idx, row in enumerate(rows):
            row[target.name] = values[idx % len(values)]
    return rows


def damage(path):
    """Flip one bit in the middle of a file. Returns what it held."""
    whole = path.read_bytes()
    content = bytearray(whole)
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    return whole
