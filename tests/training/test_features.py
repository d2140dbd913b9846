from datetime import UTC, datetime
from typing import get_args

import numpy as np
import pytest

from ensemblist.graph.plan import evaluate
from ensemblist.graph.steps.derived import Arithmetic, DateParts
from ensemblist.schema.columns import UNSEEN, Column, Schema, Target
from ensemblist_training.features.building import build_features
from ensemblist_training.methods.learner import Learner
from ensemblist_training.methods.method import Encoding
from ensemblist_training.rows import Rows

N_ROWS = 1500
SCHEMA = Schema(
    columns=[
        Column(name="a", type="number"),
        Column(name="b", type="number"),
        Column(name="when", type="date"),
        Column(name="few", type="category", levels=["x", "y", "z"]),
        Column(name="many", type="category", rare_levels=list(range(500))),
    ],
    target=Target(name="y", task="regression"),
)


def made_up_rows(groups=None):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(1, 9, (2, N_ROWS))
    matrix = np.column_stack(
        [a, b, rng.uniform(0, 1e9, N_ROWS), *rng.integers(0, [3, 500], (N_ROWS, 2)).T]
    )
    matrix[rng.random(matrix.shape) < 0.03] = np.nan
    return Rows(matrix, a / b, groups=groups)


@pytest.mark.parametrize("learner", [Learner(""), Learner("", derived=True, n_bins=8)])
@pytest.mark.parametrize("encoding", get_args(Encoding))
def test_the_graph_computes_what_training_saw(encoding, learner):
    rows = made_up_rows()
    features = build_features(SCHEMA, rows, encoding, learner, seed=0)
    same = [not name.startswith(("mean target", "rows with")) for name in features.names]
    np.testing.assert_array_equal(
        evaluate(features.node, rows.matrix)[:, same], features.values[:, same]
    )

    strange = evaluate(features.node, np.array([[np.nan] * 5, [3e38, -3e38, 1e11, UNSEEN, UNSEEN]]))
    assert not np.isinf(strange).any()
    assert encoding in ("codes", "native", "numeric") or not np.isnan(strange).any()


def test_a_level_mean_tells_a_row_nothing_of_its_own_group():
    matrix = made_up_rows().matrix
    matrix[:, 4] = groups = np.arange(N_ROWS) // 3
    target = np.random.default_rng(1).normal(size=500)[groups]
    features = build_features(
        SCHEMA, Rows(matrix, target, groups=groups), "numeric", Learner(""), 0
    )
    column = features.names.index("mean target for this many")
    assert np.ptp(features.values[:, column]) < 1e-12
    assert np.corrcoef(evaluate(features.node, matrix)[:, column], target)[0, 1] > 0.99


def test_a_ratio_that_drives_the_target_is_derived():
    features = build_features(SCHEMA, made_up_rows(), "native", Learner("", derived=True), seed=0)
    assert {"a / b", "b / a"} & set(features.names)


def test_date_parts_agree_with_the_calendar():
    seconds = np.random.default_rng(0).integers(-3e9, 5e9, 300)
    moments = [datetime.fromtimestamp(int(second), UTC) for second in seconds]
    expected = [
        [it.month, it.day, it.isoweekday(), it.timetuple().tm_yday, it.hour] for it in moments
    ]
    np.testing.assert_array_equal(np.floor(DateParts().run(seconds[:, None] * 1.0)), expected)
    assert np.isnan(DateParts().run(np.array([[np.nan]]))).all()


def test_division_by_zero_is_a_gap():
    step = Arithmetic(np.zeros(4), np.arange(4), np.ones(4))
    np.testing.assert_array_equal(step.run(np.array([[6.0, 0.0]])), [[6, 6, 0, np.nan]])
