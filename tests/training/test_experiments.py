from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_breast_cancer

import ensemblist
from ensemblist.errors import InputError
from ensemblist_training.api import options_of
from ensemblist_training.combining.combiners import COMBINERS
from ensemblist_training.config import run_options
from ensemblist_training.methods.catalogue import METHODS
from tests.training.made_up import TASKS, made_up_table

EXAMPLES = Path(__file__).parents[2] / "examples"
CONFIG = """
target = "y"
budget = 600

[splits]
validation = 0.2
test = 0.2
folds = 3

[models.tree]
method = "decision_tree"
search = { max_depth = [1, 4] }

[models.linear]
search = { C = { low = 0.01, high = 10.0, log = true } }
trials = 3

[models.mix]
method = "weighted_average"
members = ["tree", "linear"]
weights = [1, 3]

[models.stacking]
meta = "lightgbm"
settings = { num_leaves = 3, learning_rate = 0.3 }
search = { passthrough = [false, true] }
"""


def test_a_config_states_splits_searches_and_ensembles(tmp_path):
    config, table = tmp_path / "config.toml", made_up_table("binary")
    config.write_text(CONFIG)
    version = ensemblist.train(table, name="toy", registry=tmp_path, config=config)
    recipes = {name: model.record.recipe for name, model in version.models.items()}

    assert {name: len(recipe.search) for name, recipe in recipes.items()} == {
        "tree": 2, "linear": 3, "mix": 0, "stacking": 2,
    }  # fmt: skip
    assert recipes["tree"].settings["max_depth"] == 4
    data = version.manifest.data
    assert (data.n_validation_rows, data.n_test_rows) == pytest.approx((80, 80), abs=2)
    tree, linear, mix = (version.model(it).predict_proba(table) for it in ("tree", "linear", "mix"))
    np.testing.assert_allclose(mix, (tree + 3 * linear) / 4)
    assert options_of(version.manifest) == run_options({}, config)
    assert not any("best trial" in note for note in version.manifest.notes)


def test_an_option_that_a_config_cannot_hold_is_sent_to_the_command_line(tmp_path):
    (config := tmp_path / "config.toml").write_text('name = "churn"')
    with pytest.raises(InputError, match="Give it as --name"):
        run_options({}, config)


def test_a_search_reads_only_training_rows_and_its_best_trial_is_called_that(tmp_path):
    def searched(**given):
        models = {"decision_tree": {"search": {"max_depth": [1, 4]}}}
        options = {"name": "toy", "registry": tmp_path, "models": models, "budget": 600}
        return ensemblist.train(made_up_table("binary"), "y", **options, **given).manifest

    plain, given = searched(), searched(validation=made_up_table("binary", seed=1))
    assert plain.models[0].recipe.search == given.models[0].recipe.search
    assert any("decision_tree" in note and "best trial" in note for note in plain.notes)


@pytest.mark.parametrize("task", TASKS)
def test_all_runs_every_method_that_applies_and_names_the_rest(task, tmp_path):
    pytest.importorskip("xgboost"), pytest.importorskip("catboost")
    version = ensemblist.train(
        made_up_table(task, 150),
        "y",
        name="toy",
        registry=tmp_path,
        models="all",
        splits={"folds": 2},
        budget=3000,
    )
    skipped = {name for name, method in METHODS.items() if task not in method.tasks}
    assert set(version.models) == {*METHODS, *COMBINERS} - skipped, version.manifest.notes
    for name in skipped:
        assert any(note.startswith(f"Skipped {name}") for note in version.manifest.notes)


def test_the_breast_cancer_example_runs(tmp_path):
    table, config = load_breast_cancer(as_frame=True).frame, EXAMPLES / "breast_cancer/config.toml"
    record = ensemblist.train(table, name="toy", registry=tmp_path, config=config).model().record
    assert record.test["accuracy"] > 0.85
    assert record.recipe.out_of_bag["accuracy"] > 0.85


def test_the_titanic_example_runs_on_a_table_of_its_shape(tmp_path):
    table = made_up_table("binary", 120).rename({"y": "Survived"})
    table = table.with_columns(Name=pl.lit("a"), Ticket=pl.lit("b"), Cabin=pl.lit("c"))
    config = EXAMPLES / "titanic/config.toml"
    version = ensemblist.train(
        table, name="toy", registry=tmp_path, config=config, splits={"folds": 2}
    )
    searched = {name: len(model.record.recipe.search) for name, model in version.models.items()}
    assert searched == {"gradient_boosting": 8, "random_forest": 6, "stacking": 6}
