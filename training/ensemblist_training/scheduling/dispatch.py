"""Keeps the workers busy with the scheduler's tasks, and holds them to the clock."""

import time
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import replace

from ensemblist_training.fitting.failures import describe_failure
from ensemblist_training.fitting.task import FitRecord, FitTask
from ensemblist_training.fitting.workers import Workers
from ensemblist_training.progress import Progress
from ensemblist_training.scheduling.interrupts import deferred_interrupts
from ensemblist_training.scheduling.scheduler import Scheduler

# Stopping a task also costs its worker's restart, so only a wild overrun is worth it.
_OVERRUN_FACTOR, _OVERRUN_SECONDS = 4, 8.0
_CHECK_SECONDS = 0.05
# The first model may be the only one, and a booster with no time stops after one tree.
_FIRST_SECONDS, _FIRST_MOST_SECONDS = 0.1, 1.0

_Running = dict[Future[FitRecord], tuple[FitTask, float]]
"""Each task that a worker has, with the time by which it must be done."""


def dispatch(scheduler: Scheduler, workers: Workers, progress: Progress) -> None:
    """Run until the scheduler has no more, or its time is up and at least one member is done."""
    with deferred_interrupts() as raise_if_interrupted:
        running: _Running = {}
        while _fill_slots(scheduler, workers, running):
            names = dict.fromkeys(task.name for task, _ in running.values())
            progress.working_on("Fitting " + ", ".join(names))
            wait(running, _CHECK_SECONDS, FIRST_COMPLETED)
            _take_results(scheduler, workers, running)
            raise_if_interrupted()


def _fill_slots(scheduler: Scheduler, workers: Workers, running: _Running) -> bool:
    """Whether any task is running afterwards."""
    while len(running) < workers.n_slots and (task := scheduler.next_task()):
        now = time.monotonic()
        if scheduler.results.members and now > scheduler.end:
            scheduler.fail(task, "the budget ran out")
            continue
        left = max(0.0, scheduler.end - now)
        seconds, most = min(task.seconds, left), left / 2
        if not scheduler.results.members:
            seconds, most = max(seconds, _FIRST_SECONDS), max(most, _FIRST_MOST_SECONDS)
        sent = replace(task, seconds=seconds, most_seconds=most, n_threads=workers.n_threads)
        limit = now + _OVERRUN_FACTOR * task.seconds + _OVERRUN_SECONDS
        running[workers.submit(sent)] = task, limit
    return bool(running)


def _take_results(scheduler: Scheduler, workers: Workers, running: _Running) -> None:
    for future, (task, limit) in list(running.items()):
        if future.done():
            _report(scheduler, task, future)
        elif time.monotonic() > min(limit, scheduler.end) and scheduler.can_do_without_a_fit():
            workers.abandon(future)
            scheduler.fail(task, "it did not finish within its part of the budget")
        else:
            continue
        del running[future]


def _report(scheduler: Scheduler, task: FitTask, future: Future[FitRecord]) -> None:
    error = future.exception()
    if error is None:
        scheduler.finish(task, future.result())
    elif isinstance(error, BrokenExecutor | MemoryError):
        scheduler.fail(task, "its process crashed or ran out of memory")
    else:
        scheduler.fail(task, describe_failure(error))
