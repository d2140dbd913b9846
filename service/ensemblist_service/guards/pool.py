"""Work that would hold up the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ensemblist.graph.threads import one_thread
from ensemblist_service.guards.failures import busy

T = TypeVar("T")

# Two, so that one long job does not hold up all others. More would only take turns at the
# interpreter, and keep the event loop waiting for its own.
_N_THREADS = 2
_this_thread = threading.local()


class Pool:
    """A few threads behind a queue of bounded length."""

    def __init__(self, max_waiting: int) -> None:
        self._threads = ThreadPoolExecutor(_N_THREADS, "pool")
        # Work queues on the event loop, not in the executor. So when the loop falls behind, the
        # threads run dry and leave it the interpreter, to refuse the excess and answer probes.
        self._free_threads = asyncio.Semaphore(_N_THREADS)
        self._max_waiting = max_waiting
        self._n_waiting = 0

    def check_room(self) -> None:
        if self._n_waiting >= self._max_waiting:
            raise busy(f"{self._max_waiting} waiting requests")

    async def run(self, work: Callable[[], T]) -> T:
        """Await the result, or refuse at once where the queue is full."""
        self.check_room()
        self._n_waiting += 1
        try:
            async with self._free_threads:
                loop = asyncio.get_running_loop()
                return await loop.run_in_executor(self._threads, _run_for, loop, work)
        finally:
            self._n_waiting -= 1

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


def give_way() -> None:
    """For long work in the pool: wait while the event loop catches up. Elsewhere, do nothing."""
    if loop := getattr(_this_thread, "loop", None):
        caught_up = threading.Event()
        loop.call_soon_threadsafe(caught_up.set)
        caught_up.wait(1)


def _run_for(loop: asyncio.AbstractEventLoop, work: Callable[[], T]) -> T:
    _this_thread.loop = loop
    with one_thread():
        return work()
