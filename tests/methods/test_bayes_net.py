from dataclasses import replace

import numpy as np

from ensemblist_training.methods.catalogue import METHODS
from tests.methods.jobs import job_for, scores_of


def test_the_network_learns_a_link_that_naive_bayes_cannot():
    job = job_for("bayes_net", "binary")
    matrix = np.random.default_rng(0).integers(2, size=(240, 4)).astype(float)
    target = (matrix[:, 1] != matrix[:, 2]).astype(float)
    job = replace(job, rows=replace(job.rows, matrix=matrix, target=target))

    def accuracy(name):
        return np.mean(scores_of(METHODS[name].fit(job), matrix).argmax(axis=1) == target)

    assert accuracy("bayes_net") == 1
    assert accuracy("naive_bayes") < 0.7
