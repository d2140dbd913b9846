import numpy as np
import pytest

from ensemblist.metrics.bootstrap import Bootstrap
from ensemblist.metrics.catalogue import METRICS
from ensemblist.metrics.tallies import Scored
from ensemblist.schema.columns import Target

BINARY = Target(name="y", task="binary", classes=[0, 1])
REGRESSION = Target(name="y", task="regression")


def answers(rng, truth, noise=1.0):
    positive = 1 / (1 + np.exp(0.5 - truth - noise * rng.normal(size=len(truth))))
    return Scored(BINARY, truth, np.column_stack([1 - positive, positive]))


def coin_flips(rng, n_rows):
    return (rng.random(n_rows) < 0.3) * 1.0


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "log_loss", "f1"])
def test_intervals_cover_the_true_figure(name):
    rng, metric = np.random.default_rng(0), METRICS[name]
    true_figure = metric.value(answers(rng, coin_flips(rng, 200_000)))
    bootstrap = Bootstrap(400)
    draws = [answers(rng, coin_flips(rng, 400)) for _ in range(200)]
    low, high = np.transpose([bootstrap.estimate(metric, draw).interval() for draw in draws])
    assert 0.9 <= np.mean((low <= true_figure) & (true_figure <= high)) <= 0.99


@pytest.mark.parametrize("structure", ["groups", "times"])
def test_rows_that_err_together_widen_the_interval(structure):
    rng = np.random.default_rng(0)
    runs = np.repeat(np.arange(50), 20)
    scored = Scored(REGRESSION, rng.normal(size=50)[runs], np.zeros((1000, 1)))
    given = {"groups": runs} if structure == "groups" else {"times": np.arange(1000.0)}
    naive, aware = (
        np.ptp(bootstrap.estimate(METRICS["mae"], scored).interval())
        for bootstrap in (Bootstrap(1000), Bootstrap(1000, **given))
    )
    assert aware > 1.6 * naive


def test_a_flawless_score_on_few_rows_is_not_certain():
    truth = np.arange(30) % 2
    scored = Scored(BINARY, truth * 1.0, np.eye(2)[truth])
    assert Bootstrap(30).estimate(METRICS["accuracy"], scored).interval() == (0.9, 1.0)


def test_two_groups_give_no_interval():
    scored = Scored(REGRESSION, np.arange(10.0), np.zeros((10, 1)))
    assert Bootstrap(10, np.arange(10) % 2).estimate(METRICS["mae"], scored).interval() is None


def test_the_paired_test_sees_a_real_gap_and_seldom_an_imagined_one():
    rng, bootstrap = np.random.default_rng(0), Bootstrap(500)

    def verdict(first_noise, second_noise):
        truth = coin_flips(rng, 500)
        first, second = (
            bootstrap.estimate(METRICS["roc_auc"], answers(rng, truth, noise))
            for noise in (first_noise, second_noise)
        )
        return first.against(second).verdict

    assert (verdict(0.5, 2), verdict(2, 0.5)) == ("better", "worse")
    assert sum(verdict(1, 1) == "tied" for _ in range(60)) >= 53


def test_pairing_proves_a_gap_that_overlapping_intervals_hide():
    truth, bootstrap = np.random.default_rng(0).normal(size=300), Bootstrap(300)
    first, second = (
        bootstrap.estimate(METRICS["rmse"], Scored(REGRESSION, truth, truth[:, None] * share))
        for share in (0.51, 0.5)
    )
    assert first.interval()[1] > second.interval()[0]
    assert first.against(second).verdict == "better"
    assert first.against(first).verdict == "tied"
