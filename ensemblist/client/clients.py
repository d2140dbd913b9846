"""`Client` and `AsyncClient`. Each method gives the service's JSON reply as a dict."""

import asyncio
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterable
from typing import Any, Generic, Self, TypeVar

import httpx

from ensemblist.client.calls import Calls, Json, Request, Steps
from ensemblist.errors import InputError

Result = TypeVar("Result", Json, Awaitable[Json])


class _Client(ABC, Generic[Result]):
    """Rows are a pandas or polars frame, a list of dicts, or a 2-D array in schema order."""

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        api_key: str | None = None,
        timeout: float = 60,
        retries: int = 3,
        batch_rows: int = 10_000,
        **httpx_options: Any,
    ) -> None:
        """The key defaults to ENSEMBLIST_API_KEY. Other keywords, like `verify`, go to httpx."""
        if batch_rows < 1:
            raise InputError(f"batch_rows must be at least 1, not {batch_rows}.")
        self._calls = Calls(retries, batch_rows)
        headers = {"content-type": "application/json", **httpx_options.pop("headers", {})}
        if key := api_key or os.environ.get("ENSEMBLIST_API_KEY"):
            headers["authorization"] = f"Bearer {key.strip()}"
        self._open(base_url=url, headers=headers, timeout=timeout, **httpx_options)

    def predict(
        self,
        name: str,
        rows: Any,
        *,
        model: str | None = None,
        version: int | None = None,
        coverage: float | None = None,
        caller_key: str | None = None,
    ) -> Result:
        """Many rows go in parts, all to one version. A `caller_key` keeps its side of a canary."""
        query = {"model": model, "version": version, "coverage": coverage}
        return self._run(self._calls.in_parts("predict", name, rows, query, caller_key))

    def explain(
        self, name: str, rows: Any, *, model: str | None = None, version: int | None = None
    ) -> Result:
        """Each column's contribution to each row's prediction."""
        query = {"model": model, "version": version}
        return self._run(self._calls.in_parts("explain", name, rows, query))

    def compare(
        self,
        name: str,
        rows: Any = None,
        *,
        models: Iterable[str] = (),
        versions: Iterable[int] = (),
    ) -> Result:
        """The leaderboard and, given rows, every model's answers to them."""
        return self._run(self._calls.compare(name, rows, models, versions))

    def models(self, name: str | None = None) -> Result:
        """Every predictor, or the named one."""
        return self._run(self._calls.models(name))

    @abstractmethod
    def _open(self, **options: Any) -> None: ...

    @abstractmethod
    def _run(self, steps: Steps) -> Result: ...


class Client(_Client[Json]):
    """Calls `ensemblist serve`. Threads may share one."""

    def _open(self, **options: Any) -> None:
        self._http = httpx.Client(**options)

    def _run(self, steps: Steps) -> Json:
        outcome: Any = None
        while not isinstance(step := _advance(steps, outcome), dict):
            try:
                if isinstance(step, Request):
                    outcome = self._http.request(**step._asdict())
                else:
                    time.sleep(step)
            except httpx.RequestError as error:
                outcome = error
        return step

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Client[Awaitable[Json]]):
    """As `Client`, with methods to await."""

    def _open(self, **options: Any) -> None:
        self._http = httpx.AsyncClient(**options)

    async def _run(self, steps: Steps) -> Json:
        outcome: Any = None
        while not isinstance(step := _advance(steps, outcome), dict):
            try:
                if isinstance(step, Request):
                    outcome = await self._http.request(**step._asdict())
                else:
                    await asyncio.sleep(step)
            except httpx.RequestError as error:
                outcome = error
        return step

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _advance(steps: Steps, outcome: Any) -> Request | float | Json:
    """The call's next step or, at its end, its reply."""
    try:
        return steps.send(outcome)
    except StopIteration as end:
        return dict(end.value)
