from dataclasses import replace

import numpy as np

from ensemblist_training.methods.catalogue import METHODS
from tests.methods.jobs import job_for, scores_of


def rules_for(matrix, target, task="binary"):
    job = job_for("rules", task, class_names=["stays", "leaves"])
    return METHODS["rules"].fit(replace(job, rows=replace(job.rows, matrix=matrix, target=target)))


def test_rules_read_with_names_and_short_numbers():
    matrix = np.zeros((240, 4))
    matrix[:, 1] = np.tile([17.123, 19.456, 33.3, 41.7], 60)
    matrix[:, 3] = np.repeat([0, 1, 2], 80)
    target = (matrix[:, 1] > 30) | (matrix[:, 3] != 1)
    assert rules_for(matrix, 10.0 * target, "regression").rules == [
        "if town is not Rye then 10",
        "else if age <= 30 then 0",
        "else 10",
    ]


def test_a_rule_can_ask_whether_a_number_is_missing():
    matrix = np.zeros((240, 4))
    matrix[:, 0] = np.where(np.arange(240) % 4, np.arange(240), np.nan)
    fitted = rules_for(matrix, np.isnan(matrix[:, 0]).astype(float))
    assert fitted.rules == ["if size is known then stays (100%)", "else leaves (98%)"]
    assert scores_of(fitted, matrix[:2]).argmax(axis=1).tolist() == [1, 0]


def test_noise_gets_no_rules():
    rng = np.random.default_rng(0)
    fitted = rules_for(rng.integers(3, size=(240, 4)).astype(float), np.arange(240) % 4 // 3.0)
    assert fitted.rules == ["stays (75%)"]
    np.testing.assert_allclose(scores_of(fitted, np.zeros((1, 4))), [[0.75, 0.25]])
