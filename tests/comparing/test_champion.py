import numpy as np
import pytest

from ensemblist.metrics.bootstrap import Estimate
from ensemblist.metrics.catalogue import METRICS
from ensemblist_training.comparing.champion import (
    Contender,
    is_on_frontier,
    judge_fit,
    pick_champion,
)


def model(name, rmse, one_row_us, doubt=0.01, **traits):
    draws = rmse + doubt * np.random.default_rng(ord(name[0])).normal(size=600)
    return Contender(
        name, Estimate(METRICS["rmse"], rmse, draws, draws[:100], 100), one_row_us, **traits
    )


@pytest.mark.parametrize(
    ("slow", "quick", "winner"),
    [
        (model("slow", 1, 100), model("quick", 1.001, 10), "quick"),
        (model("slow", 1, 100), model("quick", 1.003, 10), "slow"),
        (model("slow", 1, 100, doubt=1e-5), model("quick", 1.001, 10, doubt=1e-5), "slow"),
        (model("slow", 1, 100), model("quick", 1.001, 95), "slow"),
    ],
    ids=["unproven and tiny", "not tiny", "proven", "as fast within noise"],
)
def test_the_faster_wins_only_where_the_difference_is_unproven_and_tiny(slow, quick, winner):
    assert pick_champion([quick, slow]).name == winner


@pytest.mark.parametrize(("rmse", "winner"), [(0.99, "member"), (0.9, "stack")])
def test_a_non_linear_stack_must_prove_its_lead(rmse, winner):
    stack = model("stack", rmse, 50, needs_proof=True)
    assert pick_champion([stack, model("member", 1, 40)]).name == winner


@pytest.mark.parametrize(("limit", "winner"), [(None, "a"), (60, "b"), (1, "c")])
def test_a_latency_limit_gives_the_best_within_it_or_else_the_fastest(limit, winner):
    models = [model("a", 1, 100), model("b", 2, 50), model("c", 3, 10)]
    assert pick_champion(models, limit).name == winner


def test_a_model_that_misses_the_floor_gives_way():
    assert pick_champion([model("a", 1, 9, holds_floor=False), model("b", 2, 9)]).name == "b"


def test_the_frontier_leaves_out_what_is_both_worse_and_slower():
    models = [model("a", 1, 100), model("b", 2, 10), model("c", 3, 50)]
    assert [is_on_frontier(it, models) for it in models] == [True, True, False]


@pytest.mark.parametrize(
    ("training", "validation", "flag"),
    [(0.0, 0.2, "overfit"), (0.3, 0.31, "underfit"), (0.1, 0.13, None)],
)
def test_fit_flags(training, validation, flag):
    assert judge_fit(training=training, validation=validation, best=0.12, baseline=0.5) == flag
