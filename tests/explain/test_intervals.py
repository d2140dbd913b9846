from dataclasses import replace

import numpy as np
import pytest

from ensemblist.errors import InputError
from ensemblist.explain.intervals import calibrate
from tests.versions import make_rows, make_version


def draw_truth(answer, random):
    """Targets for which the probabilities are right, or whose noise grows with the value."""
    if answer.scores.shape[1] == 1:
        return answer.predicted + random.standard_t(4, len(answer.scores)) * np.exp(
            answer.predicted
        )
    return (answer.scores.cumsum(axis=1) < random.random((len(answer.scores), 1))).sum(axis=1) * 1.0


def calibrated(task, n_rows=3000):
    """A model, with new rows and their targets."""
    version, random = make_version(task), np.random.default_rng(0)
    held_out, rows = make_rows(task, n_rows, seed=1), make_rows(task, 3000, seed=2)
    old, new = (
        version.model().answer(version.encoder.encode(it).matrix) for it in (held_out, rows)
    )
    arrays = calibrate("averaging", version.manifest.schema.target, draw_truth(old, random), old)
    return replace(version, attachments=arrays).model(), rows, draw_truth(new, random)


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_cover_small_and_large_values_alike(coverage):
    model, rows, truth = calibrated("regression")
    lower, upper = model.predict_interval(rows, coverage).T
    covered = ((lower <= truth) & (truth <= upper))[np.argsort(model.predict(rows))]
    for third in np.split(covered, 3):
        assert third.mean() == pytest.approx(coverage, abs=0.04)


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_sets_cover_new_rows_and_always_hold_the_prediction(task):
    model, rows, truth = calibrated(task)
    sets = model.predict_set(rows, 0.9)
    covered = [model.classes[int(k)] in labels for k, labels in zip(truth, sets, strict=True)]
    assert np.mean(covered) == pytest.approx(0.9, abs=0.025)
    assert model.predict_set(rows, 0.01) == [[label] for label in model.predict(rows)]


@pytest.mark.parametrize("coverage", [0, 1, 90, float("nan")])
def test_a_coverage_that_is_no_share_is_refused(coverage):
    with pytest.raises(InputError, match="between 0 and 1"):
        make_version("regression").model().predict_interval(make_rows(), coverage)


def test_a_coverage_beyond_what_the_rows_can_show_is_refused():
    model, rows, _ = calibrated("regression", n_rows=19)
    assert np.isfinite(model.predict_interval(rows, 0.95)).all()
    with pytest.raises(InputError, match="19 rows, too few"):
        model.predict_interval(rows, 0.96)


def test_the_wrong_kind_of_answer_points_to_the_right_one():
    model, rows, _ = calibrated("binary", n_rows=50)
    with pytest.raises(InputError, match="predict_set"):
        model.predict_interval(rows)
