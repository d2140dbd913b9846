import pickle
import sys

import joblib
import numpy as np
import pytest
import sklearn.base
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ensemblist.errors import CompileError, InputError
from ensemblist.graph.steps.formulas import Operation
from ensemblist_training.importing.transformers import TRANSFORMERS
from tests.importing.pipelines import people

FRAME, TARGET = people(80)
FRAME = FRAME[["fare", "debt", "cabin"]]


class Doubler(TransformerMixin, BaseEstimator):
    def fit(self, rows, target=None):
        self.n_features_in_ = rows.shape[1]
        return self

    def transform(self, rows):
        return 2 * rows


class OwnScaler(StandardScaler):
    pass


def around(transformer):
    columns = ColumnTransformer([("money", Pipeline([("own", transformer)]), ["fare"])])
    return Pipeline([("prepare", columns), ("model", LogisticRegression())]).fit(FRAME, TARGET)


@pytest.fixture
def refusal(imported, tmp_path):
    """The message that importing raises, having published nothing."""

    def run(models, frame=FRAME, **options):
        with pytest.raises((CompileError, InputError)) as caught:
            imported(models, frame, TARGET, **options)
        assert not (tmp_path / "models").exists()
        return str(caught.value)

    return run


@pytest.mark.parametrize("transformer", [Doubler(), OwnScaler(), FunctionTransformer(np.sin)])
def test_a_custom_transformer_is_refused_with_its_place_and_a_way_out(transformer, refusal):
    message = refusal({"mine": around(transformer)})
    assert "mine > prepare > money > own:" in message
    assert "apply it to the table beforehand" in message


def test_the_place_is_named_even_where_the_class_cannot_be_imported(refusal, tmp_path, monkeypatch):
    joblib.dump(around(Doubler()), tmp_path / "mine.pkl")
    monkeypatch.delattr(sys.modules[__name__], "Doubler")
    assert "mine.pkl > prepare > money > own: Doubler" in refusal(tmp_path / "mine.pkl")


def test_an_estimator_without_a_compiler_is_refused_with_its_place(refusal):
    members = [
        ("tree", DecisionTreeClassifier()),
        ("odd", GaussianProcessClassifier(optimizer=None)),
    ]
    message = refusal({"vote": VotingClassifier(members).fit(FRAME, TARGET)})
    assert "vote > odd: GaussianProcessClassifier" in message


def test_a_pickle_from_another_scikit_learn_is_refused(refusal, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sklearn.base, "__version__", "1.2.2")
        joblib.dump(DecisionTreeClassifier().fit(FRAME, TARGET), tmp_path / "old.pkl")
    assert "saved by scikit-learn 1.2.2" in refusal(tmp_path / "old.pkl")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", "Cannot read a model"),
        (b"fare,debt\n1,2\n", "Cannot read a model"),
        (b"{}", "Cannot read a model"),
        (b"tree\nnothing more", "Cannot read a model"),
        (pickle.dumps(Ridge().fit(FRAME, TARGET))[:200], "Cannot read a model"),
        (pickle.dumps({"model": 1}), "holds a dict"),
        (pickle.dumps(np.zeros(3)), "ndarray"),
        (pickle.dumps(StandardScaler().fit(FRAME)), "StandardScaler"),
        (pickle.dumps(make_pipeline(StandardScaler(), Ridge())), "not been fitted"),
        (pickle.dumps(GridSearchCV(Ridge(), {}, refit=False).fit(FRAME, TARGET)), "refit=True"),
    ],
    ids=range(10),
)
def test_a_file_that_holds_no_fitted_model_is_refused(content, expected, refusal, tmp_path):
    (tmp_path / "model.pkl").write_bytes(content)
    assert expected in refusal(tmp_path / "model.pkl")


def test_a_file_named_like_a_boosters_own_is_never_unpickled(refusal, tmp_path):
    joblib.dump(Ridge().fit(FRAME, TARGET), tmp_path / "model.json")
    assert "not a file of LightGBM" in refusal(tmp_path / "model.json")


@pytest.mark.parametrize("last", [LogisticRegression(), RandomForestClassifier(5, random_state=0)])
def test_a_mismatch_publishes_nothing(last, refusal, monkeypatch):
    def slightly_wrong(scaler, frame):
        frame = frame.read().apply(Operation.SUBTRACT, scaler.mean_ + 1e-6)
        return frame.apply(Operation.DIVIDE, scaler.scale_)

    monkeypatch.setitem(TRANSFORMERS, StandardScaler, slightly_wrong)
    assert "differs from its library" in refusal(
        make_pipeline(StandardScaler(), last).fit(FRAME, TARGET)
    )


def test_data_that_does_not_suit_the_model_is_explained(refusal):
    named = LogisticRegression().fit(FRAME, TARGET)
    unnamed = LogisticRegression().fit(FRAME.to_numpy(), TARGET)
    assert "Did you mean 'debts'?" in refusal(named, FRAME.rename(columns={"debt": "debts"}))
    assert "--ignore" in refusal(unnamed, FRAME.assign(id=1))
    assert "column 'cabin': a model takes numbers" in refusal(named, FRAME.assign(cabin="first"))
    assert "none of the given rows" in refusal(named, FRAME.assign(debt=np.nan))


def test_models_that_cannot_share_a_version_are_refused(refusal):
    classifier, regressor = LogisticRegression().fit(FRAME, TARGET), Ridge().fit(FRAME, TARGET)
    assert "separate names" in refusal([classifier, regressor])
    assert "both be named" in refusal([classifier, classifier])


def test_a_file_that_needs_an_absent_extra_says_how_to_install_it(refusal, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "catboost", None)
    (tmp_path / "model.cbm").write_bytes(b"CBM1")
    assert "pip install '.[catboost]'" in refusal(tmp_path / "model.cbm")
