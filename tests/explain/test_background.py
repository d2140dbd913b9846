import numpy as np
import pytest

from ensemblist.explain.background import BACKGROUND, make_background
from ensemblist.schema.columns import UNSEEN, Column, Schema
from tests.versions import TARGETS


def background_of(kind, matrix, target, **fields):
    columns = [Column(name=str(i), type=kind, **fields) for i in range(matrix.shape[1])]
    schema = Schema(columns=columns, target=TARGETS["regression"])
    return make_background(schema, [matrix[:300], matrix[300:]], target[:300], 0)[BACKGROUND]


@pytest.mark.parametrize(
    ("kind", "n_values", "n_columns"),
    [("number", 10**6, 1), ("number", 10**6, 5), ("category", 3, 2), ("boolean", 2, 3)],
)
def test_no_row_is_a_real_one_even_where_every_combination_occurs(kind, n_values, n_columns):
    matrix = np.random.default_rng(0).integers(n_values, size=(400, n_columns)).astype(float)
    matrix[::9, 0] = np.nan
    rows = background_of(kind, matrix, np.nansum(matrix, axis=1))
    assert len(rows) > 48
    assert not set(map(repr, rows.tolist())) & set(map(repr, matrix.tolist()))


def test_a_rare_level_is_never_kept():
    codes = np.random.default_rng(0).integers(4, size=(400, 8)).astype(float)
    rows = background_of("category", codes, codes[:, 0], levels=["a", "b"], rare_levels=[7, 8])
    assert set(rows.flat) == {0, 1, UNSEEN}


def test_columns_that_follow_the_target_still_go_together():
    random = np.random.default_rng(0)
    target = random.normal(size=400)
    rows = background_of("number", target[:, None] + random.normal(0, 0.2, (400, 3)), target)
    assert np.corrcoef(rows.T).min() > 0.85
    assert rows.mean() == pytest.approx(target[:300].mean(), abs=0.1)
