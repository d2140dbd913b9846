"""The scheduler and the dispatcher, with workers that answer at once and as each test dictates."""

import math
from concurrent.futures import Future
from dataclasses import replace

import numpy as np
import pytest

from ensemblist.graph.node import Node
from ensemblist.metrics.catalogue import METRICS
from ensemblist.schema.columns import Column, Schema, Target
from ensemblist_training.comparing.ranking import Ranking
from ensemblist_training.fitting.task import FitRecord, FittedModel
from ensemblist_training.methods.learner import Learner
from ensemblist_training.options import ColumnOptions, RunOptions, SplitOptions
from ensemblist_training.planning.entry import Entry, Pace
from ensemblist_training.planning.layout import lay_out
from ensemblist_training.planning.portfolio import PILOT
from ensemblist_training.progress import Progress
from ensemblist_training.rows import Rows
from ensemblist_training.scheduling.dispatch import dispatch
from ensemblist_training.scheduling.member import Member
from ensemblist_training.scheduling.pacing import Pilot
from ensemblist_training.scheduling.results import Results
from ensemblist_training.scheduling.scheduler import Scheduler

SCHEMA = Schema(
    columns=[Column(name="x", type="number")], target=Target(name="y", task="regression")
)


def layout_of(n_rows, budget=60, times=None):
    rng = np.random.default_rng(0)
    rows = Rows(rng.normal(size=(n_rows, 1)), rng.normal(size=n_rows), times=times)
    options = RunOptions(columns=ColumnOptions(target="y"), budget=budget)
    return lay_out(rows, SCHEMA, options, None, None, n_cores=2)


def record_of(n_rows=0, rounds=100, seconds=0.01):
    model = FittedModel(Node.input(1), rounds, [(rounds, 0.0)], [], {}, 0.9 * seconds)
    return FitRecord(
        model=model, validation=np.zeros((n_rows, 1)), test=np.zeros((0, 1)), seconds=seconds
    )


class Scripted:
    n_slots, n_threads = 1, 1

    def __init__(self, workload, mishap):
        self.workload, self.mishap, self.abandoned = workload, mishap, []

    def submit(self, task):
        future = Future()
        self.mishap(task, future)
        if not future.done() and not future.running():
            n_rows = 0 if task.fold is None else len(self.workload.folds[task.fold][1])
            future.set_result(record_of(n_rows))
        return future

    def abandon(self, future):
        self.abandoned.append(future)


def scheduler_of(entries, workload):
    ranking = Ranking(METRICS["rmse"], SCHEMA.target)
    return Scheduler(
        entries,
        workload,
        Results(entries, ranking, workload.validation, Progress()),
        refit=True,
        n_slots=1,
        end=1e12,
    )


def plan(mishap):
    workload = layout_of(200).workload
    scheduler = scheduler_of([Entry(name, Learner("lightgbm")) for name in "abc"], workload)
    workers = Scripted(workload, lambda task, future: mishap(scheduler, task, future))
    dispatch(scheduler, workers, Progress())
    return scheduler, workers


def test_a_member_whose_budget_ends_between_folds_is_not_ranked():
    def time_runs_out(scheduler, task, future):
        if (task.name, task.fold) == ("b", 2):
            scheduler.end = -math.inf
            future.set_running_or_notify_cancel()

    scheduler, workers = plan(time_runs_out)
    assert list(scheduler.results.members) == ["a"]
    assert len(workers.abandoned) == 1
    assert scheduler.results.notes() == [
        "b failed: it did not finish within its part of the budget.",
        "The budget was too short for c.",
    ]


def test_models_that_fail_alike_share_one_note_with_the_remedy():
    def no_openmp(_scheduler, _task, future):
        future.set_exception(OSError("libgomp.so.1: cannot open shared object file"))

    (note,) = plan(no_openmp)[0].results.notes()
    assert note.startswith("a, b, c failed: LightGBM needs OpenMP. Install the package libgomp1")


def test_the_only_model_of_a_spent_budget_still_gets_time_to_learn():
    workload, sent = layout_of(200).workload, []
    scheduler = scheduler_of([Entry(name, Learner("lightgbm")) for name in "ab"], workload)
    scheduler.end = -math.inf
    dispatch(scheduler, Scripted(workload, lambda task, _: sent.append(task)), Progress())
    assert {task.name for task in sent} == {"a"}
    assert all(0 < task.seconds < task.most_seconds for task in sent)


def test_a_fit_that_runs_out_of_memory_is_lost_alone():
    def exhausted(scheduler, task, future):
        if (task.name, task.fold) == ("a", 1):
            future.set_exception(MemoryError())

    scheduler, _ = plan(exhausted)
    assert list(scheduler.results.members) == ["b", "c"]
    assert all(member.refit for member in scheduler.results.members.values())


def test_a_first_model_that_overruns_is_lost_alone(monkeypatch):
    def hangs(scheduler, task, future):
        if task.name == "a":
            future.set_running_or_notify_cancel()

    monkeypatch.setattr("ensemblist_training.scheduling.dispatch._OVERRUN_SECONDS", -math.inf)
    assert list(plan(hangs)[0].results.members) == ["b", "c"]


def test_of_equal_trials_the_first_listed_wins_whichever_finishes_first():
    workload = layout_of(200).workload
    entries = [Entry("a", Learner("linear"), trial={"alpha": alpha}) for alpha in (1, 2)]
    scheduler = scheduler_of(entries, workload)
    for task in reversed(list(iter(scheduler.next_task, None))):
        scheduler.finish(task, record_of(len(workload.folds[task.fold][1]), rounds=0))
    assert scheduler.results.members["a"].entry is entries[0]
    assert [trial["settings"]["alpha"] for trial in scheduler.results.members["a"].search] == [1, 2]


def test_test_scores_average_no_more_fits_than_are_published():
    learner = Learner("linear")
    folds = {fold: replace(record_of(), test=np.full((1, 1), fold)) for fold in range(5)}
    for n_kept, expected in ((0, 4), (1, 3.5)):
        member = Member(Entry("a", learner, n_folds_kept=n_kept), learner, 1.0, folds=folds)
        assert member.test == expected


def test_a_refit_that_was_cut_short_gives_way_to_a_folds_model():
    def cut_short(scheduler, task, future):
        if (task.name, task.fold) == ("a", None):
            future.set_result(record_of(rounds=10))

    scheduler, _ = plan(cut_short)
    assert scheduler.results.members["a"].refit is None
    assert scheduler.results.members["a"].recipe().settings["rounds"] == 100


def test_less_time_means_a_faster_learning_rate():
    learner = Learner("lightgbm", {"learning_rate": 0.15})
    pilot = Member(Entry(PILOT, learner), learner, 1.0, folds={0: record_of(5, seconds=1.0)})
    rates = [
        Pilot.of(pilot).paced(learner, Pace(), seconds).settings["learning_rate"]
        for seconds in (1, 6, 100)
    ]
    assert rates[0] > rates[1] > rates[2] == 0.02


@pytest.mark.parametrize(("n_rows", "budget", "n_folds"), [(500, 10, 5), (300_000, 10, 1)])
def test_test_rows_are_in_no_fold_and_a_large_table_gets_a_hold_out(n_rows, budget, n_folds):
    workload = layout_of(n_rows, budget).workload
    assert len(workload.folds) == n_folds
    for train_idx, validation_idx in workload.folds:
        assert (
            np.bincount(np.concatenate([train_idx, validation_idx, workload.test_idx])) == 1
        ).all()


def test_with_times_training_precedes_validation_and_validation_precedes_test():
    times = np.random.default_rng(0).random(600)
    workload = layout_of(600, times=times).workload
    for train_idx, validation_idx in workload.folds:
        assert times[train_idx].max() < times[validation_idx].min()
        assert times[validation_idx].max() < times[workload.test_idx].min()


@pytest.mark.parametrize("shares", [{"validation": 0.2}, {"test": 0.2}])
def test_nothing_learns_from_later_rows_or_from_the_groups_that_are_set_aside(shares):
    rng = np.random.default_rng(0)
    groups = np.arange(600) // 4
    rows = Rows(rng.normal(size=(600, 1)), rng.normal(size=600), None, groups)
    rows = replace(rows, times=groups + 30 * rng.random(600))
    options = RunOptions(columns=ColumnOptions(target="y"), splits=SplitOptions(**shares))
    layout = lay_out(rows, SCHEMA, options, None, None, n_cores=2)
    learned, aside = layout.workload.rows, layout.validation or layout.test
    assert learned.times.max() < aside.times.min()
    assert not np.isin(aside.groups, learned.groups).any()
