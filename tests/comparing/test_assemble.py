from dataclasses import replace

import msgspec
import numpy as np
import pytest

from ensemblist.manifest import Manifest
from ensemblist_training.options import Goal
from tests.comparing.handmade import CLASSES, assembled, draw_rows


@pytest.mark.parametrize("task", CLASSES)
def test_the_manifest_says_what_won_and_how_surely(task):
    manifest = assembled(task).manifest
    best, *members = manifest.models
    assert manifest.champion == best.name == "both"
    assert [it.standing.verdict for it in manifest.models][:2] == ["champion", "worse"]
    assert best.standing.gain.member == members[0].name
    assert best.standing.gain.verdict == "better"
    assert best.standing.beats_baseline and best.standing.on_frontier
    for figures, intervals in [
        (best.validation, best.standing.validation_intervals),
        (best.test, best.standing.test_intervals),
    ]:
        assert (
            intervals[manifest.metric][0] < figures[manifest.metric] < intervals[manifest.metric][1]
        )
    assert manifest.error_overlap[1][2] < manifest.error_overlap[0][1] < 1
    assert msgspec.json.decode(msgspec.json.encode(manifest), type=Manifest) == manifest


@pytest.mark.parametrize("goal", [Goal(), Goal(metric="recall"), Goal(metric="f1")])
def test_it_says_when_nothing_beats_the_baseline(goal):
    manifest = assembled("binary", goal, validation=draw_rows("binary", signal=0)).manifest
    assert any("No model is proven better than the baseline" in note for note in manifest.notes)


def test_the_test_rows_steer_nothing():
    test = draw_rows("binary", seed=1)
    usual, contrary = (
        assembled("binary", Goal(metric="f1"), test=rows).manifest.models
        for rows in (test, replace(test, target=1 - test.target))
    )
    assert usual[0].test["f1"] > 0.7 > contrary[0].test["f1"]
    for ours, theirs in zip(usual, contrary, strict=True):
        assert (ours.name, ours.threshold) == (theirs.name, theirs.threshold)
        assert ours.validation == theirs.validation


def test_the_tuned_threshold_is_the_one_that_answers():
    model = assembled("binary", Goal(floor={"precision": 0.92})).model()
    test = draw_rows("binary", seed=1)
    says_yes = model.predict(test.matrix) == "yes"
    assert model.record.threshold > 0.55
    assert test.target[says_yes].mean() == pytest.approx(model.record.test["precision"])
    assert model.record.standing.test_intervals["precision"][1] > 0.92


def test_a_floor_that_only_luck_holds_is_reported():
    def notes(signal):
        rows = draw_rows("binary", seed=2, signal=signal)
        return assembled("binary", Goal(floor={"precision": 0.8}), validation=rows).manifest.notes

    assert any("floor may not hold" in note for note in notes(0.0))
    assert not any("floor may not hold" in note for note in notes(1.0))


def test_an_import_keeps_its_own_answers():
    version = assembled("binary", Goal(metric="f1"), "imported", test=None, training=None)
    assert [record.threshold for record in version.manifest.models] == [None] * 3


def test_a_latency_limit_that_nothing_meets_is_reported_with_its_cost():
    manifest = assembled("regression", Goal(max_latency_us=0.001)).manifest
    assert manifest.champion == min(manifest.models, key=lambda it: it.one_row_us).name
    assert "No model answers within 0.001 µs" in manifest.notes[0]


def test_rows_of_one_class_leave_figures_undefined_and_another_metric_decides():
    rows = replace(draw_rows("binary"), target=np.zeros(600))
    manifest = assembled("binary", validation=rows, test=rows).manifest
    assert manifest.metric == "log_loss"
    assert manifest.models[0].validation["roc_auc"] is None
    assert manifest.models[0].standing.undefined["roc_auc"] == "the rows hold only one class"


@pytest.mark.parametrize("task", CLASSES)
def test_a_handful_of_rows_is_enough(task):
    manifest = assembled(task, validation=draw_rows(task, 3), test=draw_rows(task, 1)).manifest
    assert manifest.models[0].standing.test_intervals == {}
