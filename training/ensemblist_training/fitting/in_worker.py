"""What runs inside a worker, on this machine or on a cluster."""

import os
import shutil
import signal
import threading
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import joblib
import psutil
from joblib.externals import loky

from ensemblist_training.fitting.task import FitRecord, FitTask, Workload

_WATCH_SECONDS = 0.5

# Where runs have put their copy of the table.
_folders: set[Path] = set()


def settle_in(run_pid: int) -> None:
    threading.Thread(target=_end_with, args=(run_pid,), daemon=True).start()
    # Ctrl-C reaches every process of the terminal, and is the run's to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # loky restarts a process that has grown by 300 MB, as any does that fits a large table.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = float("inf")


def _end_with(run_pid: int) -> None:
    """A run that is killed can neither stop its workers nor remove its copy of the table."""
    with suppress(psutil.NoSuchProcess):
        run = psutil.Process(run_pid)
        while run.is_running() and run.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    for folder in list(_folders):
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def join_run(folder: Path) -> None:
    _folders.add(folder)
    load_kernels()


def load_libraries() -> None:
    """So that no task pays for loading them out of its own time."""
    import_module("ensemblist_training.fitting.running")


def load_kernels(*_: object) -> None:
    load_libraries()
    import_module("ensemblist.graph.jit").warm_up()


def run_on_worker(workload: Workload, task: FitTask) -> FitRecord:
    from ensemblist_training.fitting.running import run_task

    return run_task(workload, task)


def run_from_file(path: Path, task: FitTask) -> FitRecord:
    _folders.add(path.parent)
    # Mapped, so that all the workers share one copy of the table.
    return run_on_worker(joblib.load(path, mmap_mode="r"), task)
