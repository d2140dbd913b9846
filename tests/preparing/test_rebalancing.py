import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from ensemblist.errors import InputError
from ensemblist.graph.node import Node
from ensemblist.graph.plan import evaluate
from ensemblist_training.fitting.rebalancing import rebalance
from ensemblist_training.methods.method import Job
from ensemblist_training.rows import Rows


def job_of(rows, n_levels=(0, 0), task="binary"):
    return Job(
        rows=rows,
        stopping_rows=rows,
        task=task,
        n_levels=np.array(n_levels),
        feature_names=["a", "b"],
        settings={},
    )


def rare_rows(n_rows=6000):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(n_rows, 2))
    return Rows(matrix, 1.0 * (rng.random(n_rows) < 1 / (1 + np.exp(3.5 - matrix[:, 0]))))


@pytest.fixture(params=["weights", "undersample", "smote"])
def how(request):
    if request.param == "smote":
        pytest.importorskip("imblearn")
    return request.param


def test_classes_are_evened_and_probabilities_return_to_the_true_rate(how):
    rows = rare_rows()
    job, correct = rebalance(job_of(rows), how)
    for part in (job.rows, job.stopping_rows):
        assert np.average(part.target, weights=part.weights) == pytest.approx(0.5)

    model = LogisticRegression().fit(job.rows.matrix, job.rows.target, job.rows.weights)
    raw = model.predict_proba(rows.matrix)
    corrected = evaluate(correct(Node.input(2)), raw)
    assert raw[:, 1].mean() > 5 * rows.target.mean()
    assert corrected[:, 1].mean() == pytest.approx(rows.target.mean(), rel=0.15)


def test_gaps_categories_weights_and_a_class_of_one_row_survive(how):
    rng = np.random.default_rng(0)
    matrix = np.column_stack([rng.normal(size=200), rng.choice([0, 4], 200)])
    matrix[::7] = np.nan
    rows = Rows(matrix, np.repeat([0.0, 1, 2], [189, 10, 1]), weights=rng.uniform(1, 2, 200))
    job, _ = rebalance(job_of(rows, n_levels=(0, 5), task="multiclass"), how)
    codes = job.rows.matrix[:, 1]
    assert set(codes[~np.isnan(codes)]) == {0, 4}
    assert set(job.rows.target) == {0, 1, 2}
    assert len(job.rows.weights) == len(job.rows) > 30


def test_a_regression_is_refused():
    with pytest.raises(InputError, match="regression has none"):
        rebalance(job_of(rare_rows(50), task="regression"), "weights")
