"""Running functions on a Dask cluster, through joblib's backend for it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from functools import partial
from typing import Any, TypeVar

import joblib
from joblib.parallel import BatchedCalls

from ensemblist.errors import EnsemblistError, InputError, how_to_install

R = TypeVar("R")

_PATIENCE_SECONDS = 10


class Cluster:
    """Dask runs a lost worker's tasks again on the others, which hold the shared value too."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError(f"--cluster needs Dask. {how_to_install('dask')}") from error
        try:
            self._client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address!r}: {error}.") from error
        self._address, self._name = address, f"ensemblist-{self._client.id}"
        self._backend: Any = None
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError as error:
            self.close()
            raise InputError(f"The Dask scheduler at {address!r} has no workers.") from error
        self.n_slots = int(sum(self._client.nthreads().values()))

    def share(self, value: object) -> None:
        """Send each worker, even a later one, the value that every function takes first."""
        from distributed import WorkerPlugin

        # Not scattered: Dask drops spare copies of such data, and then loses it with one worker.
        holder = WorkerPlugin()
        holder.value = value
        self._client.register_plugin(holder, name=self._name)
        with joblib.parallel_config("dask", client=self._client) as config:
            self._backend = config["backend"]
        self._backend.start_call()

    def submit(self, function: Callable[..., R], item: object) -> Future[R]:
        # Straight to the backend: `joblib.Parallel` wants all its tasks in advance, and stays on
        # this machine when the cluster is down to one thread.
        # The call has no arguments, since joblib would scatter the large ones.
        call = partial(_call_with_shared, self._name, function, item)
        calls = BatchedCalls([joblib.delayed(call)()], (None, None))
        outcome: Future[R] = Future()
        if self._client.status != "running":
            # The backend would log the failure and leave the caller waiting.
            outcome.set_exception(self._lost())
            return outcome

        def settle(sent: Future[Any]) -> None:
            try:
                outcome.set_result(self._backend.retrieve_result_callback(sent.result())[0])
            except CancelledError:
                outcome.set_exception(self._lost())
            except Exception as error:
                outcome.set_exception(error)

        self._backend.submit(calls, callback=lambda _: None).add_done_callback(settle)
        return outcome

    def map(self, function: Callable[..., R], items: Iterable[object]) -> Iterator[R]:
        """In order, with only a few items under way, so that memory stays bounded."""
        under_way: deque[Future[R]] = deque()
        for item in items:
            under_way.append(self.submit(function, item))
            if len(under_way) > 2 * self.n_slots:
                yield under_way.popleft().result()
        yield from (future.result() for future in under_way)

    def close(self) -> None:
        if self._backend is not None:
            self._backend.stop_call()
            if self._client.status == "running":
                self._client.unregister_worker_plugin(self._name)
        self._client.close()

    def _lost(self) -> EnsemblistError:
        return EnsemblistError(
            f"The Dask cluster at {self._address!r} lost its scheduler. "
            "See its log, and run the command again."
        )


def _call_with_shared(name: str, function: Callable[..., R], item: object) -> R:
    from distributed import get_worker

    return function(get_worker().plugins[name].value, item)
