import numpy as np
import pytest
from sklearn import metrics as reference

from ensemblist.metrics.catalogue import METRICS
from ensemblist.metrics.curves import diagnose
from ensemblist.metrics.scoring import score
from ensemblist.metrics.tallies import Scored
from ensemblist.model import decide
from ensemblist.schema.columns import Target

BINARY = Target(name="y", task="binary", classes=["no", "yes"])
REGRESSION = Target(name="y", task="regression")


def classified(n_classes, weighted, positive_idx=1, n_rows=400):
    rng = np.random.default_rng(n_classes)
    truth = rng.integers(n_classes, size=n_rows)
    # Whole numbers, so that many scores tie.
    odds = rng.integers(1, 6, (n_rows, n_classes)) + 2 * np.eye(n_classes)[truth]
    target = Target(
        name="y",
        task="binary" if n_classes == 2 else "multiclass",
        classes=list(range(n_classes)),
        positive_idx=positive_idx,
    )
    answer = decide(target, None, odds / odds.sum(axis=1, keepdims=True))
    return target, truth, answer, rng.uniform(0.1, 3, n_rows) if weighted else None


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("n_classes", "positive_idx"), [(2, 1), (2, 0), (4, 1)])
def test_class_metrics_equal_scikit_learns(n_classes, positive_idx, weighted):
    target, truth, answer, weights = classified(n_classes, weighted, positive_idx)
    labels, common = (truth, answer.predicted), {"sample_weight": weights}
    judged = [positive_idx] if n_classes == 2 else list(range(n_classes))
    by_class = {"labels": judged, "average": "macro", **common}
    one_hot = np.eye(n_classes)[truth][:, judged], answer.scores[:, judged]
    (tn, fp), _ = reference.multilabel_confusion_matrix(*labels, labels=judged, **common).transpose(
        1, 2, 0
    )
    expected = {
        "accuracy": reference.accuracy_score(*labels, **common),
        "error_rate": reference.zero_one_loss(*labels, **common),
        "balanced_accuracy": reference.balanced_accuracy_score(*labels, **common),
        "precision": reference.precision_score(*labels, **by_class),
        "recall": reference.recall_score(*labels, **by_class),
        "specificity": np.mean(tn / (tn + fp)),
        "false_positive_rate": np.mean(fp / (tn + fp)),
        "false_negative_rate": 1 - reference.recall_score(*labels, **by_class),
        "f1": reference.f1_score(*labels, **by_class),
        "mcc": reference.matthews_corrcoef(*labels, **common),
        "macro_precision": reference.precision_score(*labels, average="macro", **common),
        "macro_recall": reference.recall_score(*labels, average="macro", **common),
        "macro_f1": reference.f1_score(*labels, average="macro", **common),
        "roc_auc": reference.roc_auc_score(*one_hot, **common),
        "average_precision": reference.average_precision_score(*one_hot, **common),
        "log_loss": reference.log_loss(truth, answer.scores, **common),
        "brier": reference.brier_score_loss(truth, answer.scores, **common),
    }
    assert score(target, truth * 1.0, answer, weights) == (pytest.approx(expected, rel=1e-12), {})


@pytest.mark.parametrize("weights", [None, np.linspace(0.5, 2, 200)])
def test_regression_metrics_equal_scikit_learns_far_from_zero(weights):
    rng = np.random.default_rng(0)
    truth = 1e9 + rng.normal(size=200)
    predicted = truth + rng.normal(size=200) / 2
    functions = {
        "mae": reference.mean_absolute_error,
        "mse": reference.mean_squared_error,
        "rmse": reference.root_mean_squared_error,
        "mape": reference.mean_absolute_percentage_error,
        "r2": reference.r2_score,
    }
    expected = {name: f(truth, predicted, sample_weight=weights) for name, f in functions.items()}
    figures, _ = score(REGRESSION, truth, decide(REGRESSION, None, predicted[:, None]), weights)
    assert figures == pytest.approx(expected, rel=1e-9)


def test_undefined_figures_are_none_with_a_reason():
    answer = decide(BINARY, None, np.array([[0.9, 0.1], [0.8, 0.2]]))
    figures, undefined = score(BINARY, np.zeros(2), answer)
    assert {name for name, value in figures.items() if value is None} == set(undefined)
    assert {"roc_auc", "precision", "recall", "f1", "mcc", "balanced_accuracy"} <= set(undefined)
    assert undefined["roc_auc"] == "the rows hold only one class"
    assert (figures["accuracy"], figures["specificity"]) == (1, 1)

    answer = decide(REGRESSION, None, np.ones((3, 1)))
    assert set(score(REGRESSION, np.array([0.0, 1, 2]), answer).undefined) == {"mape"}
    assert set(score(REGRESSION, np.full(3, 0.1), answer).undefined) == {"r2"}


def test_never_answering_a_class_does_not_raise_the_mean_precision():
    target = Target(name="y", task="multiclass", classes=[0, 1, 2])
    answer = decide(target, None, np.eye(3)[[0, 1, 1]])
    assert score(target, np.arange(3.0), answer).figures["precision"] == (1 + 0.5 + 0) / 3


def test_rows_without_a_target_do_not_count():
    answer = decide(BINARY, None, np.array([[0.9, 0.1], [0.8, 0.2]]))
    assert score(BINARY, np.array([0, np.nan]), answer).figures["accuracy"] == 1
    assert set(score(BINARY, np.full(2, np.nan), answer).figures.values()) == {None}


@pytest.mark.parametrize("name", METRICS)
def test_every_loss_is_lower_for_the_better_scores(name):
    if METRICS[name].for_regression:
        target, truth = REGRESSION, np.arange(1.0, 9)
        good, bad = truth[:, None] + 0.1, truth[:, None] + 3
    else:
        target, truth, answer, _ = classified(2, weighted=False)
        good, bad = answer.scores, answer.scores[:, ::-1]
    assert 0 <= METRICS[name].loss(target, truth, good) < METRICS[name].loss(target, truth, bad)


@pytest.mark.parametrize("positive_idx", [0, 1])
def test_binned_diagnostics_agree_with_the_rows(positive_idx):
    target, truth, answer, weights = classified(2, True, positive_idx)
    found = diagnose(Scored(target, truth, *answer, weights), 0.437, in_full=True)

    confusion = reference.confusion_matrix(truth, answer.predicted, sample_weight=weights)
    assert [count for *_, count in found.confusion] == pytest.approx(confusion.ravel())
    recalls = reference.recall_score(truth, answer.predicted, average=None, sample_weight=weights)
    assert found.per_class.recall == pytest.approx(recalls, rel=1e-5)
    at = found.curve.thresholds.index(0.437)
    flagged, is_positive = answer.scores[:, positive_idx] > 0.437, truth == positive_idx
    assert found.curve.true_positives[at] == pytest.approx(weights[flagged & is_positive].sum())
    assert found.curve.false_positives[at] == pytest.approx(weights[flagged & ~is_positive].sum())
    rate = np.average(found.calibration.observed, weights=found.calibration.counts)
    assert rate == pytest.approx(np.average(is_positive, weights=weights), abs=1e-3)


def test_regression_bins_hold_every_row_and_show_no_extreme_value():
    truth = np.append(np.random.default_rng(0).normal(size=999), 123456.0)
    found = diagnose(Scored(REGRESSION, truth, truth[:, None] / 2), None, in_full=True)
    assert sum(count for *_, count in found.cells) == sum(found.residual_counts) == 1000
    assert max(found.edges) < 10
