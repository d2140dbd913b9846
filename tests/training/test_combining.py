import time

import numpy as np
import pytest

from ensemblist.graph.node import Node
from ensemblist.graph.plan import evaluate
from ensemblist.graph.steps.columns import Select
from ensemblist.manifest import Recipe
from ensemblist.schema.columns import Column, Schema, Target
from ensemblist_training.combining.builder import EnsembleBuilder, FinishedMember
from ensemblist_training.combining.combiners import COMBINERS, CombinerJob, Ensemble
from ensemblist_training.combining.weights import blend_weights, pool_weights
from ensemblist_training.fitting.task import Workload
from ensemblist_training.methods.learner import Learner
from ensemblist_training.rows import Rows


def combined(method, answers, classes=(), weights=()):
    """What a method makes of members whose scores for one row are `answers`."""
    answers = np.array(answers, float).reshape(len(answers), -1)
    matrix, source = answers.reshape(1, -1), Node.input(answers.size)
    target = Target(name="y", task="multiclass" if classes else "regression", classes=list(classes))
    job = CombinerJob(
        ensemble=Ensemble(method, method, weights=list(weights)),
        schema=Schema(columns=[], target=target),
        members=[Select(idx)(source) for idx in np.arange(answers.size).reshape(answers.shape)],
        columns=None,
        rows=Rows(matrix, np.zeros(1)),
        rounds=None,
        deadline=np.inf,
        seed=0,
    )
    return evaluate(COMBINERS[method].combine(job).scores, matrix)[0]


def test_five_members_by_vote_by_average_and_by_weight():
    answers = [5, 4, 5, 4, 4]
    assert combined("voting", np.eye(6)[answers], classes=range(6)).argmax() == 4
    assert combined("voting", answers) == [4]
    assert combined("averaging", answers) == pytest.approx([4.4])
    weights = [0.23, 0.23, 0.18, 0.18, 0.18]
    assert combined("weighted_average", answers, weights=weights) == pytest.approx([4.41])


def test_the_vote_of_an_even_number_of_values_lies_between_the_middle_two():
    assert combined("voting", [9, 1, 2, 4]) == [3]


def test_a_tied_vote_goes_to_the_lowest_class():
    assert combined("voting", [[0, 0, 1], [0.4, 0.6, 0]], classes="abc").argmax() == 1


def test_weights_follow_precision_and_drop_a_useless_member():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=20_000)
    members = [(truth + spread * rng.normal(size=20_000))[:, None] for spread in (1, 2, 30)]
    weights = blend_weights(members, Rows(np.empty((20_000, 0)), truth), "regression")
    assert weights == pytest.approx([0.8, 0.2, 0], abs=0.02)
    assert weights[2] == 0


def test_the_pool_cools_an_overconfident_member():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(size=20_000)
    truth = rng.random(20_000) < 1 / (1 + np.exp(-log_odds))
    doubled = 1 / (1 + np.exp(np.outer(2 * log_odds, [1, -1])))
    weights, _ = pool_weights([doubled], Rows(np.empty((20_000, 0)), truth * 1.0), "binary")
    assert weights == pytest.approx([0.5], abs=0.03)


@pytest.mark.parametrize("meta", ["lightgbm", "mlp_soap"])
def test_a_meta_model_does_not_stop_early_on_the_rows_that_score_it(meta):
    rng = np.random.default_rng(0)
    truth, times = rng.normal(size=600), np.arange(600.0)
    members = [
        FinishedMember(
            name=name,
            recipe=Recipe(method="linear", family="base"),
            scores=Node.input(1),
            validation=(truth + rng.normal(size=600))[:, None],
            test=np.empty((0, 1)),
        )
        for name in "ab"
    ]

    def cross_fitted(target):
        workload = Workload(
            schema=Schema(
                columns=[Column(name="x", type="number")],
                target=Target(name="y", task="regression"),
            ),
            rows=Rows(np.zeros((600, 1)), target, times=times),
            folds=[(np.arange(0), np.arange(600))],
            test_idx=np.arange(0),
            rebalance=None,
            seed=0,
        )
        stack = Ensemble("stacking", "stacking", meta=Learner(meta))
        return EnsembleBuilder(workload, members).build(stack, time.monotonic() + 600)[1]

    # No fold learns from the latest rows, so their targets must change no score.
    flipped = np.where(times < 500, truth, -truth)
    np.testing.assert_array_equal(cross_fitted(truth), cross_fitted(flipped))
