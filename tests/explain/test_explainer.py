from dataclasses import replace

import msgspec
import numpy as np
import pytest
from numpy.testing import assert_allclose

from ensemblist.explain.background import BACKGROUND
from ensemblist.graph.node import Node, Output
from ensemblist.graph.steps.columns import Concatenate, Select
from ensemblist.graph.steps.combiners import Mean
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.derived import OPERATORS, Arithmetic
from ensemblist.graph.steps.encodings import OneHot
from ensemblist.graph.steps.links import Link
from ensemblist.schema.columns import Column, Schema
from tests.versions import TARGETS, TASKS, make_rows, make_version, version_of

NUMBERS = [Column(name=name, type="number", example=0) for name in "abcd"]
BACKGROUND_ROWS = np.random.default_rng(0).normal(size=(64, 4))
ROWS = np.random.default_rng(1).normal(size=(5, 4))


def with_background(version, task):
    rows = version.encoder.encode(make_rows(task, 64, seed=9)).matrix
    return replace(version, attachments={BACKGROUND: rows})


def regression(end, columns=NUMBERS, background=BACKGROUND_ROWS):
    version = version_of(Schema(columns=columns, target=TARGETS["regression"]), {"m": Output(end)})
    return replace(version, attachments={BACKGROUND: background}).model()


def weighted(weights, node):
    return Dense(np.array(weights, float)[:, None], np.ones(1))(node)


@pytest.mark.parametrize("task", TASKS)
def test_base_and_contributions_add_up_to_what_the_model_answers(task):
    rows = [*make_rows(task, 8), dict.fromkeys(make_rows()[0])]
    for model in with_background(make_version(task), task).models.values():
        reasons = model.explain(rows)
        assert_allclose(
            reasons.base + reasons.contributions.sum(axis=1), reasons.output, atol=1e-12
        )
        if task == "regression":
            assert reasons.unit == "target"
            assert_allclose(reasons.output, model.predict(rows))
            continue
        classes = [1] * len(rows) if task == "binary" else model.predict(rows).tolist()
        assert reasons.explained_classes == classes
        chances = model.predict_proba(rows)[
            range(len(rows)), list(map(model.classes.index, classes))
        ]
        if reasons.unit == "probability":
            assert_allclose(reasons.output, chances)
        elif reasons.unit == "log_odds":
            assert_allclose(1 / (1 + np.exp(-reasons.output)), chances)


@pytest.mark.parametrize(
    ("task", "name", "method", "unit"),
    [
        ("binary", "lightgbm", "tree_shap", "log_odds"),
        ("binary", "random_forest", "tree_shap", "probability"),
        ("binary", "linear", "linear", "log_odds"),
        ("binary", "averaging", "sampling", "probability"),
        ("multiclass", "lightgbm", "tree_shap", "raw_score"),
        ("regression", "averaging", "tree_shap_and_linear", "target"),
    ],
)
def test_the_method_and_unit_follow_the_graph(task, name, method, unit):
    reasons = make_version(task).model(name).explain(make_rows(task, 1))
    assert (reasons.method, reasons.unit) == (method, unit)


@pytest.mark.parametrize("name", ["lightgbm", "linear", "averaging"])
def test_a_row_has_the_same_reasons_in_any_batch_and_after_any_load(name):
    rows = make_rows("multiclass", 6)
    first, second = (with_background(make_version("multiclass"), "multiclass") for _ in range(2))
    together = first.model(name).explain(rows).contributions
    alone = [second.model(name).explain([row]).contributions[0] for row in rows]
    assert_allclose(together, alone, atol=1e-14)


def test_a_positive_class_that_sorts_first_reverses_the_reasons():
    version = make_version("binary")
    target = msgspec.structs.replace(TARGETS["binary"], positive_idx=0)
    schema = msgspec.structs.replace(version.manifest.schema, target=target)
    usual = version.model("lightgbm").explain(make_rows())
    flipped = version_of(schema, version.outputs).model("lightgbm").explain(make_rows())
    assert_allclose(flipped.contributions, -usual.contributions)


def test_a_linear_term_is_its_weight_times_its_distance_from_the_mean():
    reasons = regression(weighted([2, -1, 0, 3], Node.input(4))).explain(ROWS)
    assert_allclose(reasons.contributions, (ROWS - BACKGROUND_ROWS.mean(axis=0)) * [2, -1, 0, 3])


def test_a_mean_of_members_has_the_mean_of_their_reasons():
    version = make_version("regression")
    names, weights, rows = ["lightgbm", "random_forest"], np.array([3.0, 1.0]), make_rows()
    mean = Mean(weights)(*(version.outputs[name].scores for name in names))
    reasons = version_of(version.manifest.schema, {"m": Output(mean)}).model().explain(rows)
    parts = [version.model(name).explain(rows).contributions for name in names]
    assert reasons.method == "tree_shap"
    assert_allclose(reasons.contributions, np.average(parts, axis=0, weights=weights), atol=1e-12)


def test_a_feature_of_two_columns_is_split_between_them():
    product = Arithmetic([1], [OPERATORS.index("*")], [3])(Node.input(4))
    reasons = regression(weighted([1], product)).explain(ROWS)
    half = (ROWS[:, 1] * ROWS[:, 3] - (BACKGROUND_ROWS[:, 1] * BACKGROUND_ROWS[:, 3]).mean()) / 2
    assert_allclose(reasons.contributions, np.outer(half, [0, 1, 0, 1]))


def test_rare_levels_and_words_count_for_their_own_columns():
    columns = [
        Column(name="note", type="text", words=[11, 12]),
        Column(name="shop", type="category", levels=["x"], rare_levels=list(range(299))),
        NUMBERS[0],
    ]
    slots = Node.input(4)
    features = Concatenate()(OneHot([300])(Select([2])(slots)), Select([0, 1, 3])(slots))
    model = regression(weighted([*range(300), 5, 7, 1], features), columns, np.zeros((4, 4)))
    reasons = model.explainer.explain(np.array([[1.0, 1.0, 250.0, 2.0]]))
    assert_allclose(reasons.contributions, [[12, 250, 2]])


def test_sampling_comes_close_to_the_shapley_values_and_gives_an_unused_column_nothing():
    weights = np.array([0.5, -0.3, 0.2, 0.0])
    reasons = regression(Link("exp")(weighted(weights, Node.input(4)))).explain(ROWS)
    # For a product of factors, the Shapley value is an integral over the share of known columns.
    ours, theirs = np.exp(ROWS * weights)[:, None], np.exp(BACKGROUND_ROWS * weights)
    shares = (np.arange(200)[:, None, None, None] + 0.5) / 200
    mixed = shares * ours + (1 - shares) * theirs
    exact = (np.e * mixed.prod(axis=3, keepdims=True) / mixed * (ours - theirs)).mean(axis=(0, 2))
    assert reasons.method == "sampling"
    assert_allclose(reasons.contributions, exact, atol=0.02 * abs(exact).max())
    assert_allclose(reasons.contributions[:, 3], 0, atol=1e-14)


def test_a_background_row_that_the_model_cannot_answer_is_left_out():
    background = np.vstack([BACKGROUND_ROWS, np.full(4, np.nan)])
    reasons = regression(weighted([1, 1, 1, 1], Node.input(4)), background=background).explain(ROWS)
    assert_allclose(reasons.contributions, ROWS - BACKGROUND_ROWS.mean(axis=0))


def test_importance_ranks_the_columns_by_their_effect():
    sizes = regression(weighted([1, -5, 0, 2], Node.input(4))).explainer.importance["columns"]
    assert sorted(sizes, key=sizes.get) == ["c", "a", "d", "b"]
