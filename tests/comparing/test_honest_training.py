"""Whole training runs, with cheap models, on tables that tempt a leaderboard to lie."""

from concurrent.futures import Future

import numpy as np
import polars as pl
import pytest

import ensemblist
from ensemblist.errors import InputError
from ensemblist.metrics.comparison import compare
from ensemblist_training import splits
from ensemblist_training.fitting.workers import LocalWorkers

N = 1800
ENTITY = np.repeat(np.arange(N // 3), 3)
CHEAP = ["linear", "decision_tree"]


@pytest.fixture
def train(tmp_path):
    def run(columns, models=CHEAP, **options):
        frame = pl.DataFrame(columns, nan_to_null=True)
        options |= {"name": "p", "registry": tmp_path, "models": models, "budget": 600}
        return ensemblist.train(frame, "y", **options)

    return run


def noise(seed):
    return np.random.default_rng(seed).normal(size=N)


FEATURES = {name: noise(ord(name)) for name in "abcde"}
COIN, SIGNAL = noise(0) > 0, FEATURES["a"] + noise(0) / 2
LEVELS = [f"k{level}" for level in np.random.default_rng(1).integers(500, size=N)]
COPIES = {name: values[ENTITY] for name, values in {**FEATURES, "y": COIN}.items()}
VISITS = {name: COPIES[name] + noise(9 + ord(name)) / 20 for name in FEATURES}
VISITS |= {"who": [f"p{entity}" for entity in ENTITY], "y": COPIES["y"]}


@pytest.mark.parametrize(
    ("columns", "rebalance", "n_independent"),
    [
        pytest.param({**FEATURES, "k": LEVELS, "y": COIN}, None, (900, 900), id="500 levels"),
        pytest.param(COPIES, None, (300, 300), id="duplicates"),
        pytest.param(VISITS, None, (300, 300), id="entities"),
        pytest.param({**FEATURES, "y": noise(0) > 1.28}, "smote", (180, 1620), id="smote"),
    ],
)
def test_no_model_finds_a_signal_in_a_random_target(train, columns, rebalance, n_independent):
    if rebalance:
        pytest.importorskip("imblearn")
    manifest = train(columns, [*CHEAP, "lightgbm", "stacking"], rebalance=rebalance).manifest
    assert len(manifest.models) == 4
    # The standard deviation of the AUC of random scores. Folds learn from each other's rows, which
    # doubles the variance.
    spread = np.sqrt(sum(1 / count for count in n_independent) * N / 12)
    on_validation = spread * np.sqrt(2 / manifest.data.n_validation_rows)
    on_test = spread / np.sqrt(manifest.data.n_test_rows)
    for record in manifest.models:
        assert abs(record.validation["roc_auc"] - 0.5) < 3 * on_validation, record.name
        assert abs(record.test["roc_auc"] - 0.5) < 3 * on_test, record.name


@pytest.mark.parametrize(
    ("columns", "reversal"), [(COPIES, {"split_duplicates": True}), (VISITS, {"use": ["who"]})]
)
def test_those_tables_do_leak_once_the_guard_is_off(train, columns, reversal):
    assert train(columns, ["lightgbm"], **reversal).model().record.validation["roc_auc"] > 0.8


def test_a_running_id_and_a_renamed_target_are_left_out_and_named(train):
    y = np.sort(COIN)
    manifest = train({**FEATURES, "n": np.arange(N), "outcome": y * 1, "y": y}).manifest
    assert [column.name for column in manifest.schema.columns] == list(FEATURES)
    for name in ("'n'", "'outcome'"):
        assert any(name in note and "--use" in note for note in manifest.notes)
    assert any("No model is proven better" in note for note in manifest.notes)


def test_every_training_row_of_a_stack_precedes_its_validation_rows(train, monkeypatch):
    seen, folds = [], splits.folds

    def watched(rows, *arguments):
        found = folds(rows, *arguments)
        seen.append([rows.times[fit].max() < rows.times[held].min() for fit, held in found])
        return found

    monkeypatch.setattr(splits, "folds", watched)
    days = np.random.default_rng(0).integers(300, size=N)
    drift = noise(0).cumsum()[days]
    version = train({**FEATURES, "day": days, "y": drift}, [*CHEAP, "stacking"], time="day")
    assert len(seen) >= 2 and all(map(all, seen))
    # Shuffled folds would let a tree read each day's level off that day's other rows.
    assert "stacking" in version.models
    assert all(record.validation["r2"] < 0.9 for record in version.manifest.models)


def test_a_model_that_loses_a_fold_is_not_ranked_on_fewer_rows(train, monkeypatch):
    submit = LocalWorkers.submit

    def cut_short(workers, task):
        if (task.name, task.fold) != ("lightgbm", 3):
            return submit(workers, task)
        lost = Future()
        lost.set_exception(TimeoutError("the budget ran out"))
        return lost

    monkeypatch.setattr(LocalWorkers, "submit", cut_short)
    manifest = train({**FEATURES, "y": SIGNAL > 0}, [*CHEAP, "lightgbm"]).manifest
    assert any("lightgbm" in note and "budget ran out" in note for note in manifest.notes)
    for record in manifest.models:
        assert sum(record.diagnostics.per_class.support) == manifest.data.n_validation_rows


def test_weights_steer_both_the_fit_and_the_score(train):
    heavy = np.arange(N) % 4 == 0
    y = np.where(heavy, 1, -1) * FEATURES["a"]
    model = train(
        {**FEATURES, "w": np.where(heavy, 1000, 1), "y": y}, ["linear"], weight="w"
    ).model()
    assert model.predict([dict.fromkeys(FEATURES, 1.0)]) == pytest.approx(1, abs=0.1)
    assert model.record.validation["r2"] > 0.9


def test_a_precision_floor_holds_on_a_test_file_within_its_interval(train):
    frame = pl.DataFrame({**FEATURES, "y": np.where(SIGNAL > 1.3, "fraud", "ok")})
    options = {"floor": {"precision": 0.9}, "positive_class": "fraud", "test": frame[900:]}
    model = train(frame[:900], **options).model()
    flagged = frame[900:].filter(model.predict(frame[900:]) == "fraud")
    assert (flagged["y"] == "fraud").mean() == pytest.approx(model.record.test["precision"])
    assert model.record.standing.test_intervals["precision"][1] >= 0.9
    assert model.record.test["recall"] > 0.1


@pytest.mark.parametrize("labels", [[False, True], [-1, 1]])
def test_odd_names_labels_and_empty_targets_survive_training(train, labels):
    columns = dict(zip(["a,b", "a:b", "a_b", "x[0]", "возраст"], FEATURES.values(), strict=True))
    y = [None] * 9 + [labels[int(value > 0)] for value in SIGNAL[9:]]
    version = train({**columns, "y": y}, ["lightgbm"])
    assert [column.name for column in version.manifest.schema.columns] == list(columns)
    assert version.manifest.data.n_rows == N - 9
    assert "Dropped 9 row(s) whose target is empty." in version.manifest.notes
    (entry,) = compare([version], rows=pl.DataFrame(columns)).models
    assert set(map(repr, entry.predictions)) == set(map(repr, labels))


@pytest.mark.parametrize("extreme", [np.inf, 1e39])
def test_an_extreme_cell_gives_a_finite_answer_or_is_named(train, extreme):
    columns = {**FEATURES, "b": np.where(np.arange(N) == 5, extreme, FEATURES["b"]), "y": SIGNAL}
    version = train(columns)
    assert len(version.models) == 2
    for model in version.models.values():
        assert model.record.validation["r2"] > 0.5
        try:
            assert np.isfinite(model.predict([dict.fromkeys(FEATURES, 0.0) | {"a": extreme}])).all()
        except InputError as error:
            assert "Row 0, column 'a'" in str(error)
