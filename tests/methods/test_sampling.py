from types import SimpleNamespace

import pytest

from ensemblist_training.methods import sampling
from tests.methods.jobs import job_for


@pytest.mark.parametrize(
    ("seconds", "sizes"), [(1e6, [100, 2000]), (60, [100, 400, 655]), (0, [100])]
)
def test_a_slow_learner_gets_the_rows_that_there_is_time_for(monkeypatch, seconds, sizes):
    seen = []
    clock = SimpleNamespace(monotonic=lambda: sum((n_rows / 100) ** 2 for n_rows in seen))
    monkeypatch.setattr(sampling, "time", clock)
    job = job_for("svm", "regression", n_rows=2000, deadline=seconds)
    sampling.fit_in_time(job, lambda rows: seen.append(len(rows)), pilot_rows=100, power=2)
    assert seen == sizes
