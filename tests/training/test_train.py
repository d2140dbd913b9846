import numpy as np
import polars as pl
import pytest

import ensemblist
from ensemblist.errors import InputError, TrainingError
from tests.training.made_up import TASKS, made_up_table

QUICK = ["linear", "decision_tree"]


def train(table, registry, **options):
    return ensemblist.train(table, "y", name="toy", registry=registry, **{"budget": 600} | options)


def answers(model, rows):
    return model.predict_proba(rows) if model.classes else model.predict(rows)


@pytest.mark.parametrize("task", TASKS)
def test_the_default_run_publishes_every_family_and_learns_the_signal(task, tmp_path):
    manifest = train(made_up_table(task), tmp_path).manifest
    assert manifest.schema.target.task == task
    assert not [note for note in manifest.notes if "failed" in note or "Skipped" in note]
    names = {record.name for record in manifest.models}
    assert names >= {"decision_tree", "linear", "random_forest", "lightgbm", "stacking"}
    assert manifest.data.refit
    records = {record.name: record for record in manifest.models}
    errors = {
        name: record.validation[manifest.metric] * (-1 if task == "binary" else 1)
        for name, record in records.items()
        if not record.recipe.members
    }
    assert set(records["averaging_best"].recipe.members) == set(sorted(errors, key=errors.get)[:5])

    fresh, champion = made_up_table(task, seed=1), ensemblist.load("toy", tmp_path)
    predicted, truth = champion.predict(fresh), fresh["y"].to_numpy()
    if task == "regression":
        assert np.std(predicted - truth) < 0.45 * np.std(truth)
    else:
        assert np.mean(predicted == truth) > 0.78
    alone = np.concatenate([answers(champion, [row]) for row in fresh.head(20).to_dicts()])
    # BLAS adds in another order for one row than for many.
    np.testing.assert_allclose(alone, answers(champion, fresh.head(20)), rtol=1e-9, atol=1e-12)


def test_the_same_seed_gives_the_same_models(tmp_path):
    table = made_up_table("binary")
    models = ["lightgbm", "random_forest", "mlp_soap", "stacking"]
    first, again, other = (train(table, tmp_path, models=models, seed=seed) for seed in (1, 1, 2))
    for name in models:
        scores = [answers(version.model(name), table) for version in (first, again, other)]
        np.testing.assert_array_equal(scores[0], scores[1])
        assert not np.array_equal(scores[0], scores[2])


def test_a_budget_too_short_for_anything_gives_one_model_and_says_so(tmp_path):
    table = made_up_table("regression")
    version = train(table, tmp_path, budget=0.001)
    assert len(version.models) == 1
    assert any("budget was too short" in note for note in version.manifest.notes)
    assert np.corrcoef(version.model().predict(table), table["y"])[0, 1] > 0.3


def test_a_method_that_raises_is_reported_and_the_others_are_published(tmp_path):
    models = {"linear": {}, "random_forest": {"settings": {"max_depth": -3}}}
    version = train(made_up_table("binary"), tmp_path, models=models)
    assert list(version.models) == ["linear"]
    assert any("random_forest failed" in note for note in version.manifest.notes)


def test_a_run_with_no_model_leaves_the_registry_empty(tmp_path):
    models = {"random_forest": {"settings": {"max_depth": -3}}}
    with pytest.raises(TrainingError, match="max_depth"):
        train(made_up_table("binary"), tmp_path, models=models)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_class_of_one_row_still_has_its_column(tmp_path):
    table = made_up_table("binary", 100)
    table[3, "y"] = "perhaps"
    version = train(table, tmp_path, models=[*QUICK, "lightgbm", "stacking", "voting"])
    assert len(version.models) == 5
    for model in version.models.values():
        probabilities = model.predict_proba(table)
        assert probabilities.shape == (100, 3)
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1, 1e10), (1e25, 0)])
def test_the_targets_scale_makes_no_difference(scale, offset, tmp_path):
    table = made_up_table("regression").with_columns(pl.col("y") * scale + offset)
    version = train(table, tmp_path, models=["decision_tree", "lightgbm"], splits={"folds": 2})
    assert [record.validation["r2"] > 0.4 for record in version.manifest.models] == [True, True]


def test_given_rows_are_never_learned_and_are_scored_by_the_published_graph(tmp_path):
    table, validation, test = (made_up_table("regression", seed=seed) for seed in range(3))
    options = {"models": [*QUICK, "stacking"], "validation": validation}
    version = train(table, tmp_path, test=test, **options)
    shifted = train(table, tmp_path, test=test.with_columns(pl.col("y") + 100), **options)
    for name, model in version.models.items():
        for rows, figures in ((validation, model.record.validation), (test, model.record.test)):
            errors = model.predict(rows) - rows["y"].to_numpy()
            assert figures["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
        np.testing.assert_array_equal(model.predict(test), shifted.model(name).predict(test))


def test_a_latency_limit_that_nothing_meets_picks_the_fastest(tmp_path):
    version = train(
        made_up_table("binary"), tmp_path, models=["random_forest", "linear"], max_latency_us=1e-3
    )
    assert version.model().record.one_row_us == min(it.one_row_us for it in version.manifest.models)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budgte": 5}, "Did you mean 'budget'"),
        ({"budget": -1}, "budget"),
        ({"models": ["lightgmb"]}, "Did you mean 'lightgbm'"),
        ({"models": {"linear": {"setings": {}}}}, "Did you mean 'settings'"),
        ({"models": {"lightgbm": {"settings": {"num_leafs": 3}}}}, "Did you mean 'num_leaves'"),
        ({"models": {"stacking": {"members": ["lineer"]}}}, "Did you mean 'linear'"),
        ({"models": {"voting": {"members": QUICK, "weights": [1]}}}, "one weight for each"),
        ({"models": {"linear": {"search": {"C": {"low": 1, "high": 2}}}}}, "trials"),
        ({"models": [{"method": "linear"}]}, "list of names"),
        ({"models": {"all": {"settings": {"max_depth": 2}}}}, "takes no keys"),
        ({"models": {"stacking": {"search": {"passthrough": ["no"]}}}}, "true or false"),
        ({"models": {"stacking": {"derived_features": True}}}, "Its members do"),
        ({"splits": {"validation": 0.6, "test": 0.6}}, "no rows to train on"),
    ],
)
def test_a_wrong_option_is_named_before_any_fit(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train(made_up_table("binary"), tmp_path, **options)


def test_a_misspelt_method_is_refused_before_the_table_is_read(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'lightgbm'"):
        train(tmp_path / "never-opened.csv", tmp_path, models=["lihgtgbm"])


def test_a_model_with_the_wrong_objective_is_lost_alone(tmp_path):
    models = {"linear": {}, "lightgbm": {"settings": {"objective": "regression"}}}
    version = train(made_up_table("binary"), tmp_path, models=models)
    assert list(version.models) == ["linear"]
    assert any("does not suit a binary target" in note for note in version.manifest.notes)
