"""Work that would hold up the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ensemblist_service.guards.failures import busy

T = TypeVar("T")

# Two, so that one long job does not hold up all others. More would only take turns at the
# interpreter, and keep the event loop waiting for its own.
_N_THREADS = 2


class Pool:
    """A few threads behind a queue of bounded length."""

    def __init__(self, max_waiting: int) -> None:
        self._threads = ThreadPoolExecutor(_N_THREADS, "pool")
        self._max_waiting = max_waiting
        self._n_waiting = 0

    async def run(self, work: Callable[[], T]) -> T:
        """Await the result, or refuse at once where the queue is full."""
        if self._n_waiting >= self._max_waiting:
            raise busy(f"{self._max_waiting:,} waiting requests")
        self._n_waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            self._n_waiting -= 1

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
