"""The boosters' own objects, categories and early stopping."""

import lightgbm
import numpy as np
import pytest

from ensemblist.errors import CompileError
from ensemblist.graph.node import Node
from ensemblist.graph.plan import evaluate
from ensemblist_training.compilers.check import check_equal
from ensemblist_training.compilers.estimators import compile_estimator
from tests.compilers.tables import CATEGORY, TASKS, table


@pytest.fixture
def xgboost():
    return pytest.importorskip("xgboost")


@pytest.fixture
def catboost():
    return pytest.importorskip("catboost")


def checked(estimator, matrix):
    compiled = compile_estimator(estimator, Node.input(matrix.shape[1]))
    check_equal(estimator, compiled, matrix)
    return evaluate(compiled.scores, matrix)


@pytest.mark.parametrize(
    ("task", "objective", "width"),
    [
        ("binary", "binary", 2),
        ("binary", "xentropy", 2),
        ("multiclass", "multiclass", 4),
        ("regression", "gamma", 1),
    ],
)
def test_a_lightgbm_booster_with_categories_matches(task, objective, width):
    matrix, target = table(task, gaps=True)
    parameters = {"objective": objective, "num_class": 4 if width == 4 else 1, "verbose": -1}
    parameters |= {"min_data_per_group": 5, "cat_smooth": 1, "min_data_in_leaf": 3}
    rows = lightgbm.Dataset(matrix, target, categorical_feature=[CATEGORY])
    booster = lightgbm.train(parameters, rows, 8)
    assert "cat_threshold" in booster.model_to_string()
    assert checked(booster, matrix).shape[1] == width
    booster.best_iteration = 3
    checked(booster, matrix)


def test_lightgbm_reads_tiny_numbers_as_zero():
    matrix = np.repeat([[-1.0], [0.0], [1.0]], 30, axis=0)
    booster = lightgbm.train({"verbose": -1}, lightgbm.Dataset(matrix, matrix[:, 0]), 2)
    tiny = float(np.float32(1e-35))
    rows = np.array([[-2 * tiny, -tiny, -tiny / 2, -0.0, tiny, 2 * tiny, np.nan, -np.inf]]).T
    scores = compile_estimator(booster, Node.input(1)).scores
    np.testing.assert_allclose(evaluate(scores, rows)[:, 0], booster.predict(rows))


@pytest.mark.parametrize(
    ("task", "parameters"),
    [
        ("binary", {"objective": "binary:logistic"}),
        ("binary", {"objective": "reg:logistic", "base_score": 0.2}),
        ("binary", {"objective": "multi:softprob", "num_class": 2}),
        ("multiclass", {"objective": "multi:softmax", "num_class": 4, "num_parallel_tree": 2}),
        ("regression", {"objective": "count:poisson"}),
        ("regression", {"objective": "reg:absoluteerror", "max_cat_to_onehot": 100}),
        ("regression", {"objective": "reg:quantileerror", "quantile_alpha": 0.8}),
    ],
)
def test_an_xgboost_booster_with_categories_matches(xgboost, task, parameters):
    matrix, target = table(task, gaps=True)
    rows = xgboost.DMatrix(matrix, target, feature_types=list("qqqc"), enable_categorical=True)
    checked(xgboost.train(parameters, rows, 6), matrix)


def test_pruned_and_bagged_xgboost_trees_match(xgboost):
    matrix, target = table("regression", gaps=True)
    pruned = xgboost.XGBRegressor(n_estimators=5, tree_method="exact", gamma=8)
    checked(pruned.fit(matrix, target), matrix)
    checked(xgboost.XGBRFClassifier(n_estimators=4).fit(matrix, target > 20), matrix)


def test_a_saved_xgboost_wrapper_still_stops_at_its_best_round(xgboost, tmp_path):
    matrix, target = table("binary")
    wrapper = xgboost.XGBClassifier(learning_rate=1, early_stopping_rounds=3)
    wrapper.fit(matrix, target, eval_set=[table("binary", seed=1)], verbose=False)
    wrapper.save_model(tmp_path / "model.json")
    booster = xgboost.Booster(model_file=tmp_path / "model.json")
    assert wrapper.best_iteration + 1 < booster.num_boosted_rounds()
    np.testing.assert_allclose(checked(booster, matrix), wrapper.predict_proba(matrix), atol=1e-6)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"booster": "dart", "rate_drop": 0.5}, "dropout"),
        ({"booster": "gblinear"}, "linear booster"),
        ({"missing": 0}, "stands for a gap"),
        ({"objective": "survival:cox"}, "survival:cox"),
    ],
)
def test_exotic_xgboost_is_refused(xgboost, settings, message):
    estimator = xgboost.XGBRegressor(n_estimators=2, **settings).fit(*table("regression"))
    with pytest.raises(CompileError, match=message):
        compile_estimator(estimator, Node.input(4))


QUIET = {"iterations": 6, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
LOSSES = dict(zip(TASKS, ["Logloss", "MultiClass", "Poisson"], strict=True))


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    "settings", [{"nan_mode": "Max"}, {"grow_policy": "Lossguide"}, {"depth": 0}], ids=str
)
def test_a_catboost_model_matches(catboost, task, settings):
    matrix, target = table(task, gaps=True)
    model = catboost.CatBoost(
        {"loss_function": LOSSES[task], "learning_rate": 0.01} | QUIET | settings
    )
    checked(model.fit(matrix, target), matrix)


def test_catboost_one_hot_categories_are_matched_by_name(catboost):
    from ensemblist_training.compilers.catboost import compile_catboost

    matrix, target = table("regression")
    names = ["red", "grün", "7"]
    matrix[:, 0] = np.digitize(matrix[:, 0], [-0.5, 0.5])
    rows = matrix.astype(object)
    rows[:, 0] = [names[int(code)] for code in matrix[:, 0]]
    model = catboost.CatBoostRegressor(**QUIET, one_hot_max_size=5).fit(rows, target, [0])
    rows[0, 0], matrix[0, 0] = "unseen", -1

    scores = compile_catboost(model, Node.input(4), {0: names}).scores
    np.testing.assert_allclose(evaluate(scores, matrix)[:, 0], model.predict(rows))
    with pytest.raises(CompileError, match="Add a row with each"):
        compile_catboost(model, Node.input(4), {0: ["7"]})
    counting = catboost.CatBoostRegressor(**QUIET, one_hot_max_size=1).fit(rows, target, [0])
    with pytest.raises(CompileError, match="one_hot_max_size"):
        compile_catboost(counting, Node.input(4), {0: names})
