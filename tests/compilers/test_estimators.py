"""Every compiler against its library. Each case is a function that makes an unfitted estimator."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import dummy, ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.utils import get_tags

from ensemblist.errors import CompileError
from ensemblist.graph.node import Node, in_order
from ensemblist.graph.plan import evaluate
from ensemblist.graph.steps.trees import Trees
from ensemblist_training.compilers.answers import library_labels
from ensemblist_training.compilers.check import check_equal
from ensemblist_training.compilers.estimators import compile_estimator
from tests.compilers.tables import CATEGORY, table

pytestmark = pytest.mark.filterwarnings("ignore")

FEW = {"n_estimators": 5}
QUIET = {**FEW, "verbose": -1, "n_jobs": 1, "min_child_samples": 5}
LOGISTIC = linear_model.LogisticRegression()
CLASSIFIERS = [
    tree.DecisionTreeClassifier(),
    tree.DecisionTreeClassifier(min_samples_split=1000),
    ensemble.RandomForestClassifier(**FEW, class_weight="balanced"),
    ensemble.ExtraTreesClassifier(**FEW, max_depth=6),
    ensemble.GradientBoostingClassifier(**FEW),
    ensemble.GradientBoostingClassifier(**FEW, init="zero"),
    ensemble.HistGradientBoostingClassifier(max_iter=5),
    ensemble.HistGradientBoostingClassifier(max_iter=9, categorical_features=[CATEGORY]),
    ensemble.AdaBoostClassifier(**FEW),
    ensemble.AdaBoostClassifier(naive_bayes.GaussianNB(), **FEW),
    ensemble.BaggingClassifier(**FEW, max_features=3, bootstrap_features=True),
    ensemble.BaggingClassifier(svm.LinearSVC(), **FEW, max_features=3),
    ensemble.BaggingClassifier(neighbors.KNeighborsClassifier(1), **FEW, max_samples=4),
    LOGISTIC,
    linear_model.RidgeClassifier(),
    linear_model.SGDClassifier(),
    linear_model.SGDClassifier("log_loss"),
    linear_model.SGDClassifier("modified_huber"),
    svm.LinearSVC(fit_intercept=False),
    svm.SVC(break_ties=True),
    svm.SVC(kernel="poly", coef0=1, decision_function_shape="ovo"),
    svm.SVC(kernel="linear", C=0.1),
    svm.NuSVC(kernel="sigmoid", nu=0.3),
    svm.SVC(probability=True),
    CalibratedClassifierCV(svm.SVC(), cv=2, ensemble=False),
    CalibratedClassifierCV(naive_bayes.GaussianNB(), cv=2, method="isotonic"),
    CalibratedClassifierCV(LOGISTIC, cv=2),
    CalibratedClassifierCV(tree.DecisionTreeClassifier(max_depth=4), cv=2),
    CalibratedClassifierCV(LOGISTIC, cv=2, method="isotonic"),
    CalibratedClassifierCV(LOGISTIC, cv=2, method="temperature"),
    CalibratedClassifierCV(naive_bayes.GaussianNB(), cv=2, method="temperature"),
    neighbors.KNeighborsClassifier(),
    neighbors.KNeighborsClassifier(weights="distance", algorithm="brute"),
    neighbors.KNeighborsClassifier(p=1),
    naive_bayes.GaussianNB(),
    naive_bayes.BernoulliNB(),
    MLPClassifier((6, 5), max_iter=5),
    MLPClassifier((6,), activation="logistic", max_iter=5),
    dummy.DummyClassifier(),
    LGBMClassifier(**QUIET),
    LGBMClassifier(**QUIET, sigmoid=0.5),
    LGBMClassifier(**QUIET, boosting_type="rf", subsample=0.5, subsample_freq=1),
    LGBMClassifier(**QUIET, min_split_gain=1e9),
]
REGRESSORS = [
    tree.ExtraTreeRegressor(),
    ensemble.RandomForestRegressor(**FEW),
    ensemble.GradientBoostingRegressor(**FEW, loss="huber"),
    ensemble.HistGradientBoostingRegressor(max_iter=5, loss="poisson"),
    ensemble.AdaBoostRegressor(**FEW),
    ensemble.AdaBoostRegressor(linear_model.Ridge(), **FEW),
    ensemble.BaggingRegressor(**FEW, max_features=0.5),
    ensemble.BaggingRegressor(linear_model.Lasso(0.1), **FEW, max_features=0.5),
    linear_model.LinearRegression(),
    linear_model.ElasticNetCV(cv=2, alphas=3),
    linear_model.PoissonRegressor(),
    linear_model.TweedieRegressor(),
    linear_model.SGDRegressor(),
    svm.LinearSVR(),
    svm.SVR(),
    svm.SVR(epsilon=1000),
    neighbors.KNeighborsRegressor(weights="distance"),
    MLPRegressor(hidden_layer_sizes=(6,), activation="tanh", max_iter=5),
    dummy.DummyRegressor(),
    LGBMRegressor(**QUIET, objective="l1"),
    LGBMRegressor(**QUIET, objective="tweedie"),
]


def fitted(estimator, task):
    matrix, target = table(task, gaps=get_tags(estimator).input_tags.allow_nan)
    estimator = clone(estimator)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    if task != "regression":
        target = np.array(["a", "b", "c", "d"])[target.astype(int)]
    return estimator.fit(matrix, target), matrix


def compiled_on_input(estimator):
    return compile_estimator(estimator, Node.input(4))


@pytest.mark.parametrize("task", ["binary", "multiclass"])
@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=lambda each: type(each).__name__)
def test_classifiers_match_their_library(estimator, task):
    estimator, matrix = fitted(estimator, task)
    compiled = compiled_on_input(estimator)

    assert check_equal(estimator, compiled, matrix) < 1e-8
    assert (evaluate(compiled.predicted, matrix)[:, 0] == library_labels(estimator, matrix)).all()
    assert compiled.has_probabilities == hasattr(estimator, "predict_proba")
    assert (compiled.margins is not None) == hasattr(estimator, "decision_function")
    if compiled.margins:
        expected = estimator.decision_function(matrix).reshape(len(matrix), -1)
        np.testing.assert_allclose(evaluate(compiled.margins, matrix), expected, atol=1e-8)


@pytest.mark.parametrize("estimator", REGRESSORS, ids=lambda each: type(each).__name__)
def test_regressors_match_their_library(estimator):
    estimator, matrix = fitted(estimator, "regression")
    actual = evaluate(compiled_on_input(estimator).scores, matrix)[:, 0]

    check_equal(estimator, compiled_on_input(estimator), matrix)
    np.testing.assert_allclose(actual, estimator.predict(matrix), rtol=1e-9)


@pytest.mark.parametrize(
    "estimator",
    [naive_bayes.MultinomialNB(), naive_bayes.ComplementNB(), naive_bayes.CategoricalNB()],
)
def test_naive_bayes_on_counts_matches_its_library(estimator):
    matrix, target = table("multiclass")
    counts = np.abs(matrix).round()
    estimator.fit(counts, target)
    assert check_equal(estimator, compiled_on_input(estimator), counts) < 1e-12


def test_a_frozen_classifier_can_be_calibrated():
    matrix, target = table("binary")
    boosted = ensemble.GradientBoostingClassifier(**FEW, loss="exponential").fit(matrix, target)
    calibrated = CalibratedClassifierCV(FrozenEstimator(boosted)).fit(matrix, target)
    for estimator in (boosted, calibrated):
        assert check_equal(estimator, compiled_on_input(estimator), matrix) < 1e-12


def test_gradient_boosting_gives_a_tie_to_the_second_class():
    matrix = np.zeros((4, 4))
    estimator = ensemble.GradientBoostingClassifier(**FEW).fit(matrix, [0, 1, 0, 1])
    labels = evaluate(compiled_on_input(estimator).predicted, matrix)[:, 0]
    assert labels.tolist() == estimator.predict(matrix).tolist() == [1] * 4


@pytest.mark.parametrize("kind", [ensemble.BaggingClassifier, ensemble.AdaBoostClassifier])
def test_an_ensemble_of_trees_is_one_step(kind):
    compiled = compiled_on_input(fitted(kind(**FEW), "multiclass")[0])
    assert sum(isinstance(node.step, Trees) for node in in_order([compiled.scores])) == 1


def test_pure_leaves_share_their_values():
    estimator, _ = fitted(ensemble.RandomForestClassifier(**FEW), "multiclass")
    (sums,) = compiled_on_input(estimator).scores.inputs
    assert sums.step.leaf_values.shape == (4, 4)


@pytest.mark.parametrize("kind", [tree.DecisionTreeRegressor, ensemble.RandomForestRegressor])
def test_a_tree_that_splits_on_sets_of_categories_is_refused(kind):
    estimator, _ = fitted(kind(max_depth=2), "regression")
    # Set by hand, because scikit-learn 1.9 cannot fit such a tree.
    for member in getattr(estimator, "estimators_", [estimator]):
        member.is_categorical_ = np.arange(4) == CATEGORY
    with pytest.raises(CompileError, match="categorical_features"):
        compiled_on_input(estimator)


class Tweaked(linear_model.Ridge):
    pass


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (Tweaked(), "has no compiler"),
        (svm.SVR(kernel=lambda a, b: a @ b.T), "a kernel of its own"),
        (neighbors.KNeighborsRegressor(metric="cosine"), "'cosine'"),
        (ensemble.GradientBoostingRegressor(**FEW, init=linear_model.Ridge()), "init"),
        (LGBMRegressor(**QUIET, linear_tree=True), "linear trees"),
        (LGBMRegressor(**QUIET, zero_as_missing=True), "zeros as gaps"),
        (LGBMRegressor(**QUIET, reg_sqrt=True), "sqrt"),
    ],
)
def test_the_exotic_is_refused(estimator, message):
    with pytest.raises(CompileError, match=message):
        compiled_on_input(fitted(estimator, "regression")[0])
