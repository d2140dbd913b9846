import numpy as np
import pytest

from ensemblist.graph.steps.neighbours import Neighbours


def neighbours(points, k, manhattan=False, by_distance=False):
    answers = np.arange(len(points), dtype=float)[:, None]
    return Neighbours(points, np.arange(len(points)), answers, k, manhattan, by_distance)


@pytest.mark.parametrize("manhattan", [False, True])
@pytest.mark.parametrize("scales", [[1, 1, 1], [1e9, 1, 1], [1e-24] * 3, [1e25] * 3], ids=str)
def test_the_search_equals_a_plain_one_at_any_scale_and_in_ties(manhattan, scales):
    rng = np.random.default_rng(0)
    points, rows = (rng.integers(6, size=(n_rows, 3)) * np.array(scales) for n_rows in (500, 40))
    points, rows = points.astype(float), rows.astype(float)
    distances = (np.abs(rows[:, None] - points) ** (1 if manhattan else 2)).sum(axis=2)
    expected = distances.argsort(axis=1, kind="stable")[:, :7].mean(axis=1)
    np.testing.assert_allclose(neighbours(points, 7, manhattan).run(rows)[:, 0], expected)


def test_points_at_no_distance_take_all_the_weight():
    step = neighbours(np.array([[0.0], [1.0], [1.0], [4.0]]), 3, by_distance=True)
    np.testing.assert_allclose(step.run(np.array([[1.0], [-1.0]]))[:, 0], [1.5, 0.75])
