"""One set of checks for every method and task."""

import pickle
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest

from ensemblist.errors import InputError
from ensemblist.graph.node import Node
from ensemblist.graph.plan import evaluate
from ensemblist.graph.stored import StoredGraph, restore, store
from ensemblist_training.compilers.check import check_equal
from ensemblist_training.compilers.estimators import compile_estimator
from ensemblist_training.methods.catalogue import METHODS, check_settings, underlying_method
from ensemblist_training.rows import Rows
from tests.methods.jobs import job_for, scores_of

pytestmark = pytest.mark.filterwarnings("error")

CASES = [(name, task) for name, method in METHODS.items() for task in method.tasks]
BOOSTERS = ["gradient_boosting", "hist_gradient_boosting", "lightgbm", "xgboost", "catboost"]


@pytest.fixture(autouse=True)
def _needs_its_extra(request):
    name = getattr(request.node, "callspec", None) and request.node.callspec.params.get("name")
    if name in METHODS and METHODS[name].extra:
        pytest.importorskip(METHODS[name].extra)


def error(scores, rows, task):
    if task == "regression":
        return np.sqrt(np.mean((scores[:, 0] - rows.target) ** 2)) / rows.target.std()
    return np.mean(scores.argmax(axis=1) != rows.target)


@pytest.mark.parametrize(("name", "task"), CASES)
def test_a_method_learns_and_its_stored_graph_answers_as_its_library_does(name, task):
    job = job_for(name, task)
    check_settings(name, job.settings, task)
    estimator = pickle.loads(pickle.dumps(METHODS[name].fit(job).estimator))
    compiled = compile_estimator(estimator, Node.input(4))
    graph, arrays = store({name: compiled.output})
    graph = msgspec.json.decode(msgspec.json.encode(graph), type=StoredGraph)
    scores, labels = restore(graph, arrays, 4)[name]
    loaded = replace(compiled, scores=scores, labels=labels, features=None)

    new = job.stopping_rows
    check_equal(estimator, loaded, new.matrix)
    batch = evaluate(scores, new.matrix)
    alone = np.concatenate([evaluate(scores, row[None]) for row in new.matrix[:20]])
    # Only the order of additions may differ.
    np.testing.assert_allclose(alone, batch[:20], rtol=1e-10, atol=1e-12)
    assert error(batch, new, task) < {"binary": 0.3, "multiclass": 0.55, "regression": 0.7}[task]
    if task != "regression":
        np.testing.assert_allclose(batch.sum(axis=1), 1)


@pytest.mark.parametrize("name", METHODS)
def test_a_distant_deadline_changes_nothing(name):
    job = job_for(name, "binary")
    first = METHODS[name].fit(job)
    second = METHODS[name].fit(replace(job, deadline=time.monotonic() + 3600))
    assert (scores_of(first, job.rows.matrix) == scores_of(second, job.rows.matrix)).all()


@pytest.mark.parametrize("name", METHODS)
def test_a_deadline_that_has_passed_still_gives_a_model(name):
    job = job_for(name, "multiclass", deadline=time.monotonic())
    fitted = METHODS[name].fit(job)
    assert np.isfinite(scores_of(fitted, job.rows.matrix)).all()
    assert (fitted.rounds or 0) <= 3


@pytest.mark.parametrize("name", METHODS)
def test_weights_pull_the_answers(name):
    job = job_for(name, "binary", stopping_rows=None, rounds=10)
    noise = np.random.default_rng(0).permutation(job.rows.target)
    rows = replace(job.rows, target=noise, weights=np.where(noise == 1, 5000.0, 100.0))
    fitted = METHODS[name].fit(replace(job, rows=rows))
    assert scores_of(fitted, job_for(name, "binary").stopping_rows.matrix)[:, 1].mean() > 0.7


@pytest.mark.parametrize(("name", "task"), [case for case in CASES if case[1] != "binary"])
def test_a_tiny_table_with_a_lone_class_and_idle_columns_is_fitted(name, task):
    job = job_for(name, task, n_rows=12)
    matrix = job.rows.matrix
    matrix[:, 1] = 1.0
    matrix[:, 2] = np.nan if np.isnan(job.stopping_rows.matrix).any() else 0.0
    target = np.array([0.0, 1] * 5 + [2, 3])
    weights = np.array([0.0] + [1] * 11)
    job = replace(job, rows=Rows(matrix, target, weights, times=np.arange(12.0)))
    estimator = METHODS[name].fit(job).estimator
    compiled = compile_estimator(estimator, Node.input(4))
    check_equal(estimator, compiled, job.stopping_rows.matrix)
    assert compiled.scores.width == (1 if task == "regression" else 4)


@pytest.mark.parametrize("name", BOOSTERS)
def test_a_booster_stops_early_and_a_refit_runs_the_rounds_it_is_told(name):
    job = job_for(name, "binary")
    job = replace(job, settings={"learning_rate": 0.5})
    fitted = METHODS[name].fit(job)
    best_round, best_loss = min(fitted.learning_curve, key=lambda point: point[1])
    stopping = job.stopping_rows
    right = scores_of(fitted, stopping.matrix)[np.arange(100), stopping.target.astype(int)]

    assert fitted.rounds == best_round < len(fitted.learning_curve) < 200
    assert -np.log(right).mean() == pytest.approx(best_loss, rel=1e-4)
    assert METHODS[name].fit(replace(job, stopping_rows=None, rounds=7)).rounds == 7


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("random_forest", {"max_dept": 3}, "Did you mean 'max_depth'"),
        ("random_forest", {"random_state": 3}, "has no setting 'random_state'"),
        ("bagging", {"base": "lineal"}, "Did you mean 'linear'"),
        ("bagging", {"base": "knn", "base_settings": {"n_neighbours": 3}}, "'n_neighbors'"),
        ("bagging", {"base": "naive_bayes"}, "no form for regression"),
        ("bagging", {"base_settings": 3}, "must be a table"),
    ],
)
def test_a_wrong_setting_is_named(name, settings, message):
    with pytest.raises(InputError, match=message):
        check_settings(name, settings, "regression")


def test_a_bag_of_neighbours_is_marked_as_holding_rows():
    assert underlying_method("bagging", {"base": "knn"}).holds_training_rows
    assert not underlying_method("bagging", {}).holds_training_rows


def test_the_catalogue_loads_no_library():
    code = "import sys, ensemblist_training.methods.catalogue; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_manual_describes_every_method():
    manual = (Path(__file__).parents[2] / "docs" / "methods.md").read_text()
    assert [name for name in METHODS if f"`{name}`" not in manual] == []
