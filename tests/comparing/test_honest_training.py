"""Whole training runs, with cheap models, on tables that tempt a leaderboard to lie."""

import numpy as np
import polars as pl
import pytest

import ensemblist

N = 1200
ENTITY = np.repeat(np.arange(200), 6)


@pytest.fixture
def train(tmp_path):
    def run(columns, models=("lightgbm",), **options):
        frame = pl.DataFrame(columns, nan_to_null=True)
        return ensemblist.train(
            frame, "y", name="p", registry=tmp_path, models=list(models), **options
        )

    return run


def noise(seed, size=N):
    return np.random.default_rng(seed).normal(size=size)


def features(size=N):
    return {name: noise(ord(name), size) for name in "abc"}


COIN = noise(0) > 0
LEVELS = [f"k{level}" for level in np.random.default_rng(1).integers(500, size=N)]
COPIES = {name: values[ENTITY] for name, values in {**features(), "y": COIN}.items()}
VISITS = {
    name: values + noise(9 + ord(name)) / 20 for name, values in COPIES.items() if name != "y"
}
VISITS |= {"who": [f"p{entity}" for entity in ENTITY], "y": COPIES["y"]}


@pytest.mark.parametrize(
    ("columns", "options", "n_independent"),
    [
        pytest.param({**features(), "k": LEVELS, "y": COIN}, {}, (600, 600), id="500 levels"),
        pytest.param(COPIES, {}, (100, 100), id="duplicates"),
        pytest.param(VISITS, {}, (100, 100), id="entities"),
        pytest.param(
            {**features(), "y": noise(0) > 1.28}, {"rebalance": "smote"}, (120, 1080), id="smote"
        ),
    ],
)
def test_no_model_finds_a_signal_in_a_random_target(train, columns, options, n_independent):
    if options:
        pytest.importorskip("imblearn")
    manifest = train(columns, ["lightgbm", "extra_trees", "stacking"], **options).manifest
    assert len(manifest.models) == 3
    for part, n_rows in [
        ("validation", manifest.data.n_validation_rows),
        ("test", manifest.data.n_test_rows),
    ]:
        # The standard deviation of the AUC of random scores.
        spread = np.sqrt(sum(1 / count for count in n_independent) * N / n_rows / 12)
        for record in manifest.models:
            assert abs(getattr(record, part)["roc_auc"] - 0.5) < 3 * spread, (record.name, part)
    assert any("No model is proven better" in note for note in manifest.notes)


@pytest.mark.parametrize(
    ("columns", "reversal"), [(COPIES, {"split_duplicates": True}), (VISITS, {"use": ["who"]})]
)
def test_those_tables_do_leak_once_the_guard_is_off(train, columns, reversal):
    assert train(columns, **reversal).model().record.validation["roc_auc"] > 0.9
