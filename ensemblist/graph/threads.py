"""How many threads a large batch may use."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

_held_to_one = ContextVar("held_to_one", default=False)
_holding_blas = Lock()


def usable_cpus() -> int:
    """The CPUs that this process may use, given its affinity and a container's quota."""
    import joblib  # Slow to import, and small batches never ask.

    return int(joblib.cpu_count())


def batch_threads() -> int:
    """All usable CPUs, unless `one_thread` or OMP_NUM_THREADS (which joblib sets) says fewer."""
    if _held_to_one.get():
        return 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(usable_cpus(), int(limit))) if limit.isdecimal() else usable_cpus()


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep the batches that the calling thread runs on that thread."""
    token = _held_to_one.set(True)
    try:
        yield
    finally:
        _held_to_one.reset(token)


@contextmanager
def thread_pool(n_threads: int) -> Iterator[ThreadPoolExecutor]:
    """Threads for one batch, so that none outlives a fork. Meanwhile BLAS adds none of its own."""
    with ExitStack() as stack:
        # The limit is the whole process's, and two holders could restore each other's.
        if _holding_blas.acquire(blocking=False):
            stack.callback(_holding_blas.release)
            stack.enter_context(_blas().limit(limits=1))
        yield stack.enter_context(ThreadPoolExecutor(n_threads))


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
