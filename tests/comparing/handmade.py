"""Versions assembled from linear models whose quality is known."""

import numpy as np

from ensemblist.graph.node import Node, Output
from ensemblist.graph.steps.combiners import Mean
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.links import Link
from ensemblist.manifest import DataRecord, Recipe
from ensemblist.schema.columns import Column, Schema, Target
from ensemblist_training.comparing.assemble import assemble_version
from ensemblist_training.comparing.candidate import Candidate
from ensemblist_training.comparing.goals import choose_metric
from ensemblist_training.options import Goal
from ensemblist_training.rows import Rows

CLASSES = {"regression": [], "binary": ["no", "yes"], "multiclass": ["x", "y", "z"]}


def draw_rows(task, n_rows=600, seed=0, signal=1.0):
    """The target follows a + b."""
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(n_rows, 2))
    value = signal * matrix.sum(axis=1) + rng.logistic(size=n_rows) / 2
    cuts = {"binary": [0], "multiclass": [-1, 1]}.get(task)
    return Rows(matrix, value if cuts is None else np.digitize(value, cuts) * 1.0)


def candidates(task):
    """Two members that each see one column, and their mean."""

    def member(slopes):
        if task == "multiclass":
            return Link("softmax")(Dense(np.outer(slopes, [-1, 0, 1]), np.zeros(3))(Node.input(2)))
        raw = Dense(np.array([slopes], float).T, np.zeros(1))(Node.input(2))
        return raw if task == "regression" else Link("two_classes")(raw)

    nodes = {"left": member([1, 0]), "right": member([0, 1])}
    nodes["both"] = Mean(np.ones(2))(*nodes.values())
    recipes = dict.fromkeys(["left", "right"], Recipe(method="linear", family="base"))
    members = {"left": 0.5, "right": 0.5}
    recipes["both"] = Recipe(method="averaging", family="voting", members=members)
    return [
        Candidate(name=name, recipe=recipes[name], output=Output(nodes[name])) for name in nodes
    ]


def assembled(task, goal=None, origin="trained", **given):
    goal, target = goal or Goal(), Target(name="y", task=task, classes=CLASSES[task])
    rows = {
        part: draw_rows(task, seed=i) for i, part in enumerate(["validation", "test", "training"])
    }
    columns = [Column(name=name, type="number", example=0.0) for name in "ab"]
    return assemble_version(
        candidates(task),
        schema=Schema(columns=columns, target=target),
        goal=goal,
        metric=choose_metric(goal, target),
        **rows | given,
        data=DataRecord(
            sha256="",
            n_rows=1800,
            n_validation_rows=600,
            n_test_rows=600,
            validation_method="a hold-out",
            refit=False,
        ),
        origin=origin,
        settings={},
        notes=[],
        seed=0,
    )
