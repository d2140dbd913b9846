"""Keeps the workers busy with the planner's tasks, and holds them to the clock."""

import re
import textwrap
import time
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import replace

from ensemblist_training.fitting.task import FitRecord, FitTask
from ensemblist_training.fitting.workers import Workers
from ensemblist_training.planning.planner import Planner
from ensemblist_training.progress import Progress

# Stopping a task also costs its worker's restart, so only a wild overrun is worth it.
_OVERRUN_FACTOR, _OVERRUN_SECONDS = 4, 8.0
_CHECK_SECONDS = 0.05
_LONGEST_REASON = 300


def dispatch(planner: Planner, workers: Workers, progress: Progress) -> None:
    """Run until the planner has no more, or its time is up and at least one member is done."""
    running: dict[Future[FitRecord], tuple[FitTask, float]] = {}
    while True:
        while len(running) < workers.n_slots and (task := planner.next_task()):
            now = time.monotonic()
            if planner.standings.members and now > planner.end:
                planner.fail(task, "the budget ran out")
                continue
            left = max(0.0, planner.end - now)
            seconds, n_threads = min(task.seconds, left), workers.n_threads
            sent = replace(task, seconds=seconds, most_seconds=left / 2, n_threads=n_threads)
            limit = now + _OVERRUN_FACTOR * task.seconds + _OVERRUN_SECONDS
            running[workers.submit(sent)] = task, limit
        if not running:
            return
        progress.working_on("Fitting " + ", ".join({task.name: 0 for task, _ in running.values()}))
        wait(running, _CHECK_SECONDS, FIRST_COMPLETED)
        for future, (task, limit) in list(running.items()):
            if future.done():
                _report(planner, task, future)
            elif time.monotonic() > min(limit, planner.end) and planner.can_do_without_a_fit():
                workers.abandon(future)
                planner.fail(task, "it did not finish within its part of the budget")
            else:
                continue
            del running[future]


def _report(planner: Planner, task: FitTask, future: Future[FitRecord]) -> None:
    error = future.exception()
    if error is None:
        planner.finish(task, future.result())
    elif isinstance(error, BrokenExecutor | MemoryError):
        planner.fail(task, "its process crashed or ran out of memory")
    else:
        planner.fail(task, describe(error))


def describe(error: BaseException) -> str:
    """One line for the manifest, which is shared, and so must not show this machine's folders."""
    text = re.sub(r"(?<![\w/])(?:[A-Z]:)?(?:[/\\][\w.-]+)+[/\\]", "", " ".join(str(error).split()))
    return textwrap.shorten(text, _LONGEST_REASON).rstrip(".") or type(error).__name__
