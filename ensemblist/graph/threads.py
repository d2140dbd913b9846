"""How many threads a large batch may use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_held_to_one = ContextVar("held_to_one", default=False)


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
