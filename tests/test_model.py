import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ensemblist
from ensemblist.errors import InputError, NotFoundError
from ensemblist.graph.steps.trees import Trees
from ensemblist.model import Lineup, decide
from ensemblist.registry.store import Registry
from tests.versions import TARGETS, TASKS, make_rows, make_version


def test_load_gives_the_live_model_unless_told_otherwise(tmp_path, monkeypatch):
    registry, rows = Registry(tmp_path / "models"), make_rows()
    first, second = (registry.publish("churn", make_version(seed=seed)) for seed in range(2))
    registry.promote("churn", 1, model="linear")

    def assert_loads(expected, name, **choice):
        loaded = ensemblist.load("churn", **choice)
        assert_array_equal(loaded.predict_proba(rows), expected.model(name).predict_proba(rows))

    assert_loads(first, "linear", registry=tmp_path / "models")
    monkeypatch.setenv("ENSEMBLIST_REGISTRY", str(tmp_path / "models"))
    assert_loads(first, "linear", version=1)
    assert_loads(first, "lightgbm", model="lightgbm")
    monkeypatch.delenv("ENSEMBLIST_REGISTRY")
    monkeypatch.chdir(tmp_path)
    assert_loads(second, "averaging", version=2)
    with pytest.raises(NotFoundError, match="Did you mean 'lightgbm'"):
        ensemblist.load("churn", model="lightgmb")


def test_labels_are_the_likeliest_classes_and_a_regression_has_no_probabilities():
    model, rows = make_version("multiclass").model(), make_rows()
    likeliest = model.predict_proba(rows).argmax(axis=1)
    assert model.predict(rows).tolist() == [model.classes[idx] for idx in likeliest]
    with pytest.raises(InputError, match="Call predict"):
        make_version("regression").model().predict_proba(rows)


def test_any_stored_label_becomes_a_class():
    labels = np.array([[-3.0], [np.nan], [1.0], [np.inf]])
    answer = decide(TARGETS["multiclass"], None, np.zeros((4, 3)), labels)
    assert answer.predicted.tolist() == [0, 0, 1, 2]


@pytest.mark.parametrize("task", TASKS)
def test_a_lineup_answers_as_its_models_do_and_runs_each_member_once(task, monkeypatch):
    version = make_version(task)
    matrix = version.encoder.encode(make_rows(task)).matrix
    alone = [model.answer(matrix) for model in version.models.values()]
    runs, run = [], Trees.run
    monkeypatch.setattr(Trees, "run", lambda step, rows: runs.append(step) or run(step, rows))
    answers, seconds = zip(*Lineup(list(version.models.values())).answer(matrix), strict=True)
    np.testing.assert_equal(answers, alone)
    assert len(runs) == len(set(runs)) == 3
    by_name = dict(zip(version.models, seconds, strict=True))
    assert by_name["averaging"] > by_name["lightgbm"] + by_name["random_forest"] > 0


def test_a_model_shows_what_it_is():
    model = make_version("regression").model("linear")
    assert repr(model) == f"<Model 'linear': regression, predicts {model.schema.target.name!r}>"
