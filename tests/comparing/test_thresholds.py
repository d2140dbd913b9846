import numpy as np
import pytest

from ensemblist.errors import InputError
from ensemblist.metrics.catalogue import METRICS
from ensemblist.schema.columns import Target
from ensemblist_training.comparing.goals import choose_metric
from ensemblist_training.comparing.thresholds import Tuner
from ensemblist_training.options import Goal
from ensemblist_training.rows import Rows

BINARY = Target(name="y", task="binary", classes=[0, 1])


def calibrated(n_rows, seed=0, strength=3.0):
    """Rows with a rare positive class, and their true probabilities."""
    rng = np.random.default_rng(seed)
    positive = 1 / (1 + np.exp(4 - strength * rng.normal(size=n_rows)))
    rows = Rows(np.zeros((n_rows, 1)), 1.0 * (rng.random(n_rows) < positive))
    return rows, np.column_stack([1 - positive, positive])


def tune(goal, rows, scores, target=BINARY):
    tuner = Tuner.for_goal(goal, METRICS[choose_metric(goal, target)], target, rows)
    return tuner.tune(rows, scores, np.arange(len(rows)))


def test_costs_lead_to_the_threshold_that_theory_gives():
    tuned = tune(Goal(false_negative_cost=9), *calibrated(100_000))
    assert tuned.threshold == pytest.approx(0.1, abs=0.02)


def test_a_precision_floor_mostly_holds_on_new_rows():
    new, new_scores = calibrated(200_000, seed=99)
    goal = Goal(floor={"precision": 0.9})
    thresholds = [tune(goal, *calibrated(4000, seed)).threshold for seed in range(20)]
    precisions = np.array([new.target[new_scores[:, 1] > it].mean() for it in thresholds])
    assert np.mean(precisions >= 0.9) >= 0.7
    assert 0.86 < precisions.min() < precisions.mean() < 0.94


def test_a_floor_out_of_reach_is_reported():
    rows, scores = calibrated(2000)
    assert not tune(Goal(floor={"precision": 0.99, "recall": 0.99}), rows, scores).holds_floor


@pytest.mark.parametrize("strength", [0.01, 3.0])
def test_recall_alone_does_not_answer_always_yes(strength):
    tuned = tune(Goal(metric="recall"), *calibrated(5000, strength=strength))
    assert 0.02 < tuned.predicted.mean() < 0.4


def test_a_row_never_sets_its_own_threshold():
    rows, scores = calibrated(500, strength=4)
    flipped = Rows(rows.matrix, np.where(np.arange(500) < 100, 1 - rows.target, rows.target))
    before, after = (tune(Goal(metric="f1"), it, scores) for it in (rows, flipped))
    assert before.threshold != after.threshold
    assert before.predicted[:100].tolist() == after.predicted[:100].tolist()


def test_the_first_class_can_be_the_positive_one():
    rows, scores = calibrated(1000)
    target = Target(name="y", task="binary", classes=[0, 1], positive_idx=0)
    usual = tune(Goal(metric="f1"), rows, scores)
    mirrored = tune(Goal(metric="f1"), Rows(rows.matrix, 1 - rows.target), scores[:, ::-1], target)
    assert mirrored.threshold == usual.threshold
    assert mirrored.predicted.tolist() == (1 - usual.predicted).tolist()


@pytest.mark.parametrize(
    ("goal", "task", "message"),
    [
        (Goal(metric="acuracy"), "binary", "Did you mean 'accuracy'"),
        (Goal(metric="f1"), "regression", "does not suit"),
        (Goal(floor={"roc_auc": 0.9}), "binary", "No floor can be set"),
        (Goal(false_positive_cost=2), "multiclass", "between two classes"),
    ],
)
def test_a_goal_that_does_not_fit_is_refused(goal, task, message):
    with pytest.raises(InputError, match=message):
        choose_metric(goal, Target(name="y", task=task))
