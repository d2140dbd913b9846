"""Where tasks run. On this machine each has a process to itself, so that it is lost alone."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

import joblib
from joblib.externals import loky

from ensemblist.graph.threads import usable_cpus
from ensemblist_training.fitting.in_worker import join_run, load_libraries, run_from_file, settle_in
from ensemblist_training.fitting.memory import usable_bytes
from ensemblist_training.fitting.task import FitRecord, FitTask, Workload

# A portfolio has no more tasks than this ready at once; further cores become threads.
_MOST_PROCESSES = 12
_IDLE_SECONDS = 60
_PROCESS_BYTES = 400e6
_COPIES_IN_A_FIT = 5
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

# Starting a process costs over a second, so a later run in the same program takes these over.
_spare: list[loky.ProcessPoolExecutor] = []


class Workers(Protocol):
    n_slots: int
    n_threads: int
    """For each task."""

    def share(self, workload: Workload) -> None:
        """Hand over the workload, and return when tasks can start."""

    def submit(self, task: FitTask) -> Future[FitRecord]: ...

    def abandon(self, future: Future[FitRecord]) -> None: ...

    def close(self) -> None: ...


class LocalWorkers:
    """The processes start at once, and load their libraries while the table is being read."""

    def __init__(self) -> None:
        self.n_slots = min(usable_cpus(), _MOST_PROCESSES, _n_that_fit(_PROCESS_BYTES))
        self.n_threads = 1
        self._starting: list[Future[None]] = []
        self._idle = [self._process() for _ in range(self.n_slots)]
        self._busy: dict[Future[FitRecord], loky.ProcessPoolExecutor] = {}
        self._folder = TemporaryDirectory(prefix="ensemblist-")
        self._path = Path(self._folder.name, "workload")

    def share(self, workload: Workload) -> None:
        fit_bytes = _PROCESS_BYTES + _COPIES_IN_A_FIT * workload.rows.matrix.nbytes
        self.n_slots = min(self.n_slots, _n_that_fit(fit_bytes))
        self.n_threads = usable_cpus() // self.n_slots
        # Only now, when this process has compiled them, or each worker would do so too.
        self._starting += [process.submit(join_run, self._path.parent) for process in self._idle]
        joblib.dump(workload, self._path)
        wait(self._starting)

    def submit(self, task: FitTask) -> Future[FitRecord]:
        self._reclaim()
        process = self._idle.pop() if self._idle else self._process()
        future: Future[FitRecord] = process.submit(run_from_file, self._path, task)
        self._busy[future] = process
        return future

    def abandon(self, future: Future[FitRecord]) -> None:
        if process := self._busy.pop(future, None):
            _kill(process, [future])

    def close(self) -> None:
        self._reclaim()
        for future in list(self._busy):
            self.abandon(future)
        if all(future.done() for future in self._starting):
            _spare.extend(self._idle)
        else:  # Or an error in the table would wait at exit for libraries to load.
            for process in self._idle:
                _kill(process, self._starting)
        self._idle = []  # After Ctrl-C this runs twice.
        self._folder.cleanup()

    def _reclaim(self) -> None:
        for future in [future for future in self._busy if future.done()]:
            process = self._busy.pop(future)
            if not isinstance(future.exception(), loky.BrokenProcessPool):
                self._idle.append(process)

    def _process(self) -> loky.ProcessPoolExecutor:
        while True:
            process = _spare.pop() if _spare else _new_process()
            with suppress(loky.BrokenProcessPool):
                self._starting.append(process.submit(load_libraries))
                return process


def _kill(process: loky.ProcessPoolExecutor, sent: Sequence[Future[Any]]) -> None:
    # loky's own thread dies with a traceback if it has yet to pass a task on to the process.
    patience = time.monotonic() + 1
    while time.monotonic() < patience and not all(it.running() or it.done() for it in sent):
        time.sleep(0.001)
    process.shutdown(wait=False, kill_workers=True)


def _n_that_fit(bytes_each: float) -> int:
    return max(1, int(usable_bytes() / bytes_each))


def _new_process() -> loky.ProcessPoolExecutor:
    return loky.ProcessPoolExecutor(
        1, timeout=_IDLE_SECONDS, initializer=settle_in, initargs=(os.getpid(),), env=_ONE_THREAD
    )
