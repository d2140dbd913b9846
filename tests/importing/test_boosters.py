import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from ensemblist.errors import CompileError, InputError
from tests.importing.pipelines import CATEGORIES, NUMBERS, people

LIGHT = {"n_estimators": 8, "min_child_samples": 3, "min_data_per_group": 3, "cat_smooth": 1}
LIGHT |= {"verbose": -1, "n_jobs": 1}
CAT = {"iterations": 12, "depth": 3, "verbose": 0, "thread_count": 1, "allow_writing_files": False}


@pytest.fixture(scope="module")
def table():
    frame, target = people(300)
    return frame.drop(columns="name"), target


def as_categories(frame):
    return frame.astype(dict.fromkeys([*CATEGORIES, "cabin"], "category"))


def xgb(**settings):
    return pytest.importorskip("xgboost").XGBClassifier(n_estimators=8, n_jobs=1, **settings)


def cat(**settings):
    return pytest.importorskip("catboost").CatBoostClassifier(**CAT, **settings)


@pytest.mark.parametrize(
    "make",
    [
        lambda: lightgbm.LGBMClassifier(**LIGHT),
        lambda: xgb(enable_categorical=True),
        lambda: HistGradientBoostingClassifier(max_iter=8, min_samples_leaf=3),
        lambda: CalibratedClassifierCV(lightgbm.LGBMClassifier(**LIGHT), cv=2),
    ],
    ids=["lightgbm", "xgboost", "histogram", "calibrated"],
)
def test_pandas_categories_keep_their_meaning_even_if_the_data_lacks_them(make, table, imported):
    frame, target = table
    original = make().fit(as_categories(frame), target)
    kept = (frame.deck != "A") & (frame.cabin != 1)
    model = imported(original, frame[kept], target[kept]).model()
    assert_allclose(model.predict_proba(frame), original.predict_proba(as_categories(frame)), 1e-5)


def test_lightgbm_takes_an_ordered_category_as_its_rank(table, imported):
    frame, target = table
    typed = as_categories(frame).astype({"deck": pd.CategoricalDtype(list("FEDCBA"), True)})
    original = lightgbm.LGBMClassifier(**LIGHT).fit(typed, target)
    model = imported(original, frame, target).model()
    assert_allclose(model.predict_proba(frame), original.predict_proba(typed))


def test_xgboost_refuses_an_unseen_category_and_lightgbm_beside_it_does_not(table, imported):
    frame, target = table
    originals = {"xgb": xgb(enable_categorical=True), "light": lightgbm.LGBMClassifier(**LIGHT)}
    for original in originals.values():
        original.fit(as_categories(frame), target)
    version = imported(originals, frame, target)
    row = frame.head(1).assign(deck="Z")
    expected = originals["light"].predict_proba(as_categories(row))
    assert_allclose(version.model("light").predict_proba(row), expected)
    with pytest.raises(InputError, match=r"column 'deck'.*'xgb'"):
        version.model("xgb").predict(row)


def test_a_zero_in_a_sparse_matrix_is_a_gap_to_xgboost(table, imported):
    frame, target = table
    frame = frame.assign(debt=frame.debt.round())
    columns = make_column_transformer(
        (OneHotEncoder(), CATEGORIES), ("passthrough", NUMBERS), sparse_threshold=1.0
    )
    original = make_pipeline(columns, xgb()).fit(frame, target)
    model = imported(original, frame, target).model()
    assert_allclose(model.predict_proba(frame), original.predict_proba(frame), 1e-5)


def test_catboost_splits_on_single_categories(table, imported):
    frame, target = table
    frame = frame.fillna({"port": "unknown"})
    settings = {"cat_features": [*CATEGORIES, "cabin"], "one_hot_max_size": 10}
    original = cat(**settings).fit(frame, target)
    model = imported(original, frame, target).model()
    rows = pd.concat([frame, frame.head(5).assign(deck="Z", cabin=9)])
    assert_allclose(model.predict_proba(rows), original.predict_proba(rows), 1e-5)
    with pytest.raises(InputError, match="column 'port'"):
        model.predict(frame.head(1).assign(port=None))
    with pytest.raises(CompileError, match="--data"):
        imported(original, frame.assign(sex="other"), target)


def test_catboosts_own_order_of_classes_is_sorted(table, imported):
    frame, target = table[0][NUMBERS], np.array(["low", "high", "mid"])[np.arange(300) % 3]
    original = cat(class_names=["mid", "high", "low"])
    original.fit(frame, target)
    model = imported(original, frame, target).model()
    assert model.classes == ["high", "low", "mid"]
    assert_array_equal(model.predict(frame), original.predict(frame).ravel())


def test_lightgbm_takes_booleans_as_categories(table, imported):
    frame, target = table
    frame = frame[NUMBERS].assign(is_male=frame.sex == "male")
    typed = frame.astype({"is_male": "category"})
    original = lightgbm.LGBMClassifier(**LIGHT).fit(typed, target)
    model = imported(original, frame, target).model()
    assert_allclose(model.predict_proba(frame), original.predict_proba(typed))


@pytest.mark.parametrize(
    "make",
    [
        lambda: VotingClassifier([("one", cat()), ("two", cat())], voting="soft"),
        lambda: StackingClassifier([("one", cat()), ("two", LogisticRegression())], cv=2),
        lambda: CalibratedClassifierCV(cat(), cv=2),
        lambda: FixedThresholdClassifier(cat(), threshold=0.3),
        lambda: TunedThresholdClassifierCV(cat(), cv=0.3, random_state=0),
        lambda: VotingClassifier(
            [("one", LogisticRegression()), ("two", lightgbm.LGBMClassifier(**LIGHT))],
            voting="soft",
        ),
    ],
    ids=["vote", "stack", "calibrated", "fixed", "tuned", "lightgbm"],
)
def test_a_wrapper_around_a_booster_finds_its_columns_by_name(make, table, imported):
    frame, target = table[0][["fare", "debt"]].rename(columns={"fare": "fare paid"}), table[1]
    # CatBoost forgets how many columns it has when it is pickled.
    original = pickle.loads(pickle.dumps(make().fit(frame, target)))
    model = imported(original, frame.iloc[:, ::-1], target).model()
    assert_allclose(model.predict_proba(frame), original.predict_proba(frame), atol=1e-6)


def test_catboosts_own_threshold_decides_the_labels(table, imported, tmp_path):
    frame, target = table[0][NUMBERS], table[1]
    original = cat().fit(frame, target)
    original.set_probability_threshold(0.3)
    original.save_model(tmp_path / "saved.cbm")
    version = imported({"fitted": original, "saved": tmp_path / "saved.cbm"}, frame, target)
    for name in ("fitted", "saved"):
        assert_array_equal(version.model(name).predict(frame), original.predict(frame))


@pytest.mark.parametrize(
    ("kind", "objective", "classes"),
    [("XGBClassifier", "reg:logistic", [0, 1]), ("XGBRegressor", "binary:logistic", [])],
)
def test_an_xgboost_file_has_the_task_of_the_wrapper_that_saved_it(
    kind, objective, classes, table, imported, tmp_path
):
    frame, target = table[0][NUMBERS], table[1]
    original = getattr(pytest.importorskip("xgboost"), kind)(n_estimators=4, objective=objective)
    original.fit(frame, target).save_model(tmp_path / "saved.json")
    model = imported(tmp_path / "saved.json", frame, target).model()
    assert list(model.classes) == classes
    assert_allclose(model.predict(frame), original.predict(frame), atol=1e-6)


def test_each_boosters_own_file_is_read_and_its_numbered_classes_are_named(
    table, imported, tmp_path
):
    frame, target = table
    frame = frame[NUMBERS].rename(columns={"fare": "fare paid"})
    light = lightgbm.LGBMClassifier(**LIGHT).fit(frame, target)
    stopped = xgb(early_stopping_rounds=1, learning_rate=1)
    stopped.fit(frame[:200], target[:200], eval_set=[(frame[200:], target[200:])], verbose=False)
    symmetric = cat().fit(frame, target)
    light.booster_.save_model(tmp_path / "light.txt")
    stopped.save_model(tmp_path / "xgb.json")
    stopped.save_model(tmp_path / "xgb_binary.ubj")
    symmetric.save_model(tmp_path / "cat.cbm")
    symmetric.save_model(str(tmp_path / "cat_text.json"), format="json")
    originals = {"light": light, "xgb": stopped, "xgb_binary": stopped}
    originals |= {"cat": symmetric, "cat_text": symmetric}

    files = [path for path in tmp_path.iterdir() if path.is_file()]
    version = imported(files, frame, np.array(["died", "lived"])[target])
    assert version.manifest.schema.target.classes == ["died", "lived"]
    assert any("taken to stand for" in note for note in version.manifest.notes)
    for name, original in originals.items():
        actual = version.model(name).predict_proba(frame)
        assert_allclose(actual, original.predict_proba(frame), atol=1e-6)
