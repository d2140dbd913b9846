from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone

from ensemblist.errors import InputError
from ensemblist.graph.node import Node
from ensemblist_training.compilers.check import check_equal
from ensemblist_training.compilers.estimators import compile_estimator
from ensemblist_training.methods.catalogue import METHODS
from tests.methods.jobs import QUICK, job_for

fit = METHODS["bagging"].fit


def test_five_shallow_trees_each_learn_from_fifty_rows():
    settings = {"n_estimators": 5, "max_samples": 50, "base_settings": {"max_depth": 3}}
    members = fit(job_for("bagging", "binary", settings)).estimator.members
    assert [member.tree_.n_node_samples[0] for member in members] == [50] * 5
    assert max(member.get_depth() for member in members) == 3


@pytest.mark.parametrize("base", ["linear", "knn", "bayes_net", "rules", "svm", "mlp", "lightgbm"])
def test_any_method_can_be_bagged_on_some_of_the_columns(base):
    settings = {"base": base, "base_settings": QUICK.get(base, {}), "n_estimators": 2}
    job = job_for("bagging", "multiclass", settings | {"max_features": 0.75, "max_samples": 60})
    bag = fit(job).estimator
    assert [len(set(columns)) for columns in bag.columns] == [3, 3]
    check_equal(bag, compile_estimator(bag, Node.input(4)), job.stopping_rows.matrix)


def test_without_replacement_a_member_leaves_out_exactly_the_rest():
    settings = {"n_estimators": 1, "max_samples": 0.75, "bootstrap": False}
    scores = fit(job_for("bagging", "regression", settings)).out_of_bag
    assert np.isfinite(scores).sum() == 60
    assert fit(job_for("bagging", "regression", {"bootstrap": False})).out_of_bag is None


@pytest.mark.parametrize("name", ["random_forest", "extra_trees"])
@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_a_forest_grown_in_parts_has_the_library_s_out_of_bag_scores(name, task):
    job = job_for(name, task, {"n_estimators": 12})
    job = replace(job, rows=replace(job.rows, weights=np.linspace(0.5, 1.5, 240)))
    fitted = METHODS[name].fit(job)
    whole = clone(fitted.estimator).set_params(oob_score=True, warm_start=False)
    with pytest.warns(UserWarning, match="OOB"):
        whole.fit(job.rows.matrix, job.rows.target, job.rows.weights)
    expected = (
        whole.oob_prediction_[:, None] if task == "regression" else whole.oob_decision_function_
    )
    np.testing.assert_allclose(np.nan_to_num(fitted.out_of_bag), expected)


@pytest.mark.parametrize(
    "settings", [{"max_samples": -1}, {"n_estimators": 0}, {"bootstrap": "no"}]
)
def test_a_bad_value_is_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        fit(job_for("bagging", "binary", settings))
