import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from ensemblist.errors import InputError
from tests.importing.pipelines import NUMBERS, people

FRAME, TARGET = people()


def fitted(*branches, frame=FRAME, target=TARGET):
    return make_pipeline(make_column_transformer(*branches), LogisticRegression(max_iter=999)).fit(
        frame, target
    )


def test_each_model_refuses_only_what_its_own_original_does(imported):
    strict = fitted(
        (OneHotEncoder(), ["deck", "cabin"]),
        ("passthrough", ["age"]),
        frame=FRAME.fillna({"age": 30}),
    )
    lenient = fitted(
        (OneHotEncoder(handle_unknown="ignore"), ["deck", "cabin", "sex"]),
        (SimpleImputer(), ["age"]),
    )
    version = imported({"strict": strict, "lenient": lenient}, FRAME, TARGET)
    assert [it.name for it in version.manifest.schema.columns] == ["age", "cabin", "sex", "deck"]
    assert version.manifest.data.n_validation_rows == FRAME.age.notna().sum()
    for name, value in [("age", np.nan), ("deck", "Z"), ("deck", "a"), ("cabin", 2.5)]:
        rows = FRAME.dropna().head(2).astype({"cabin": float})
        rows.loc[rows.index[1], name] = value
        assert_allclose(version.model("lenient").predict_proba(rows), lenient.predict_proba(rows))
        with pytest.raises(InputError, match=f"Row 1, column '{name}'.*'strict'"):
            version.model("strict").predict(rows)


def test_a_level_that_only_another_model_knows_is_unseen(imported):
    kept = FRAME.deck != "A"
    narrow = fitted((OneHotEncoder(), ["deck"]), frame=FRAME[kept], target=TARGET[kept])
    wide = fitted((OneHotEncoder(), ["deck"]))
    version = imported({"narrow": narrow, "wide": wide}, FRAME, TARGET)
    assert_allclose(version.model("wide").predict_proba(FRAME), wide.predict_proba(FRAME))
    with pytest.raises(InputError, match="column 'deck'"):
        version.model("narrow").predict([{"deck": "A"}])
    assert len(version.model("narrow").predict([version.encoder.example_row()])) == 1


def test_a_logarithm_refuses_from_its_very_edge(imported):
    model = imported(fitted((FunctionTransformer(np.log1p), ["fare"])), FRAME, TARGET).model()
    assert len(model.predict([{"fare": -0.999999}])) == 1
    with pytest.raises(InputError, match="column 'fare'"):
        model.predict([{"fare": -1}])


@pytest.mark.parametrize(
    "levels", [["None", "NA", "?"], [" x", "x", "X"], ["01", "1", "1.0"], [True, False, True]]
)
def test_levels_are_matched_as_the_original_matches_them(levels, imported):
    frame = FRAME.assign(deck=np.array(levels)[FRAME.cabin - 1])
    original = fitted((OneHotEncoder(), ["deck"]), frame=frame)
    model = imported(original, frame, TARGET).model()
    assert_allclose(model.predict_proba(frame.to_dict("records")), original.predict_proba(frame))


def test_gaps_that_the_original_met_as_none_or_as_a_marker_keep_their_meaning(imported):
    frame = FRAME.assign(
        port=FRAME.port.astype(object).where(FRAME.port.notna(), None),
        deck=FRAME.deck.replace("B", "?"),
        age=FRAME.age.fillna(-1),
    )
    original = fitted(
        (OneHotEncoder(), ["port"]),
        (
            make_pipeline(
                SimpleImputer(missing_values="?", strategy="most_frequent"), OneHotEncoder()
            ),
            ["deck"],
        ),
        (SimpleImputer(missing_values=-1, add_indicator=True), ["age"]),
        (MissingIndicator(missing_values=-1), ["age"]),
        frame=frame,
    )
    model = imported(original, frame, TARGET).model()
    assert_allclose(model.predict_proba(frame), original.predict_proba(frame))


def test_a_rare_level_is_known_but_not_written_down(imported, tmp_path):
    frame = FRAME.assign(deck=["Captain Smith", *FRAME.deck[1:]])
    original = fitted((OneHotEncoder(), ["deck"]), frame=frame)
    model = imported(original, frame, TARGET).model()
    assert_allclose(model.predict_proba(frame), original.predict_proba(frame))
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert files and not any(b"Smith" in path.read_bytes() for path in files)


def test_a_model_without_column_names_takes_them_in_order_and_says_so(imported):
    frame = FRAME[["name", "debt", "fare"]]
    array = frame.to_numpy()[:, 1:].astype(np.float32)
    original = make_pipeline(StandardScaler(), RandomForestClassifier(5)).fit(array, TARGET)
    version = imported(original, frame, TARGET, ignore=["name"])
    assert any("in order: 'debt', 'fare'" in note for note in version.manifest.notes)
    expected = original.predict_proba(frame[["debt", "fare"]].to_numpy())
    assert_allclose(version.model().predict_proba(frame), expected)


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [2, 5], [0.0, 1.0], ["0", "1"]])
def test_labels_keep_the_type_that_they_were_fitted_with(labels, imported):
    target = np.array(labels)[TARGET]
    original = fitted(("passthrough", ["debt"]), target=target)
    model = imported(original, FRAME, target).model()
    assert list(map(repr, model.classes)) == list(map(repr, labels))
    assert_array_equal(model.predict(FRAME), original.predict(FRAME))


def test_a_threshold_around_a_fitted_forest_is_reached_by_exactly_that_share(imported):
    frame = FRAME[["debt", "fare"]]
    forest = RandomForestClassifier(10, random_state=0).fit(frame, TARGET)
    original = FixedThresholdClassifier(forest, threshold=0.3)
    assert (forest.predict_proba(frame)[:, 1] == 0.3).any()
    model = imported(original, frame, TARGET).model()
    assert_array_equal(model.predict(frame), original.predict(frame))


def test_rows_that_a_tie_between_neighbours_decides_are_counted_in_a_note(imported):
    frame = FRAME[["cabin"]].assign(debt=FRAME.debt.round())
    original = KNeighborsClassifier(3, algorithm="kd_tree", leaf_size=2).fit(frame, TARGET)
    version = imported(original, frame, TARGET)
    differs = ~np.isclose(version.model().predict_proba(frame), original.predict_proba(frame))
    n_rows = differs.any(axis=1).sum()
    assert any(f"answers {n_rows} of the rows differently" in it for it in version.manifest.notes)


def test_a_class_that_the_data_lacks_is_kept(imported):
    frame, target = people(task="multiclass")
    original = fitted(("passthrough", ["debt"]), frame=frame, target=target)
    assert imported(original, frame[target > 0], target[target > 0]).model().classes == [0, 1, 2]


@pytest.mark.parametrize(
    "original",
    [
        make_pipeline(SimpleImputer(), StandardScaler(), KNeighborsClassifier()),
        make_pipeline(
            SimpleImputer().set_output(transform="pandas"),
            StackingClassifier(
                [("svm", LinearSVC()), ("forest", RandomForestClassifier(3))],
                stack_method="predict",
                passthrough=True,
                cv=2,
            ),
        ),
        make_pipeline(
            SimpleImputer(), TransformedTargetRegressor(Ridge(), transformer=StandardScaler())
        ),
    ],
    ids=["neighbours", "passthrough", "scaled_target"],
)
def test_a_compressed_file_is_named_by_its_stem_and_answers_the_same(original, imported, tmp_path):
    frame = FRAME[NUMBERS]
    joblib.dump(original.fit(frame, TARGET), tmp_path / "My Model.pkl.gz")
    version = imported(tmp_path / "My Model.pkl.gz", frame, TARGET)
    assert_allclose(version.model("my_model").predict(frame), original.predict(frame))
    keeps_rows = isinstance(original[-1], KNeighborsClassifier)
    assert version.model().record.recipe.holds_training_rows == keeps_rows


def test_a_sampler_in_a_saved_pipeline_is_passed_over(imported, tmp_path):
    imblearn = pytest.importorskip("imblearn")
    frame, sampler = FRAME[NUMBERS], imblearn.over_sampling.SMOTE(random_state=0)
    original = imblearn.pipeline.make_pipeline(SimpleImputer(), sampler, LogisticRegression())
    joblib.dump(original.fit(frame, TARGET), tmp_path / "sampled.pkl")
    model = imported(tmp_path / "sampled.pkl", frame, TARGET).model()
    assert_allclose(model.predict_proba(frame), original.predict_proba(frame))
