"""What each call says to the service, written once for the blocking and the async client.

A call is a generator. It yields a `Request` and is sent what came of it, or yields seconds to wait.
"""

import re
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx
import msgspec

from ensemblist.client.bodies import Batch
from ensemblist.client.failures import ServiceError, error_of, pause_before_retry
from ensemblist.errors import InputError, LimitError

Json = dict[str, Any]
Steps = Generator["Request | float", Any, Json]

_ONE_FOR_EACH_ROW = ("predictions", "probabilities", "intervals", "sets", "explanations")


class Request(NamedTuple):
    """The arguments of `httpx.Client.request`."""

    method: str
    url: str
    params: Json
    content: bytes | None = None
    headers: dict[str, str] | None = None


@dataclass(frozen=True)
class Calls:
    retries: int
    batch_rows: int

    def models(self, name: str | None) -> Steps:
        return self._ask(Request("GET", "models" if name is None else _path("models", name), {}))

    def compare(
        self, name: str, rows: Any, models: Iterable[str], versions: Iterable[int]
    ) -> Steps:
        """Never split, since its metrics are over all the rows."""
        query = {"models": ",".join(models), "versions": ",".join(map(str, versions))}
        if rows is None:
            return (yield from self._ask(Request("GET", _path("compare", name), query)))
        batch = yield from self._batch(name, rows)
        return (yield from self._ask(Request("POST", _path("compare", name), query, batch.body())))

    def in_parts(
        self, route: str, name: str, rows: Any, query: Json, caller_key: str | None = None
    ) -> Steps:
        """Send the rows a part at a time, and join the replies."""
        batch = yield from self._batch(name, rows, query["version"])
        headers = {"x-caller-key": quote(caller_key)} if caller_key else None
        whole: Json = {}
        start, size = 0, self.batch_rows
        while not whole or start < len(batch.rows):
            body = batch.body(start, start + size)
            try:
                part = yield from self._ask(
                    Request("POST", _path(route, name), query, body, headers)
                )
            except LimitError:
                size = min(size, len(batch.rows) - start) // 2
                if not size:
                    raise
                continue
            except InputError as error:
                raise InputError(_counted_from(start, str(error)), error.code) from None
            _extend(whole, part, start)
            # Neither a promotion nor a canary may answer the rest differently.
            query = query | {"version": part["version"], "model": part["model"]}
            start += size
        return whole

    def _batch(
        self, name: str, rows: Any, version: int | None = None
    ) -> Generator["Request | float", Any, Batch]:
        batch = Batch.of(rows)
        if not batch.lacks_names:
            return batch
        predictor = yield from self.models(name)
        if version not in (None, predictor["version"]):
            raise InputError("Only the live version takes an array. Give a frame or dicts instead.")
        return Batch(batch.rows, [column["name"] for column in predictor["schema"]["columns"]])

    def _ask(self, request: Request) -> Steps:
        request = request._replace(
            params={key: value for key, value in request.params.items() if value not in (None, "")}
        )
        outcome = yield request
        for n_retried in range(self.retries):
            if (pause := pause_before_retry(outcome, n_retried)) is None:
                break
            yield pause
            outcome = yield request
        if isinstance(outcome, httpx.RequestError):
            raise ServiceError(
                f"No answer from {outcome.request.url} ({type(outcome).__name__}: {outcome}). "
                "Check the address, and that `ensemblist serve` is running.",
                "no_answer",
            ) from outcome
        return _reply(outcome)


def _reply(response: httpx.Response) -> Json:
    if response.is_success:
        try:
            return msgspec.json.decode(response.content, type=Json)
        except (msgspec.DecodeError, UnicodeError):
            pass
    raise error_of(response)


def _path(route: str, name: str) -> str:
    return f"{route}/{quote(name, safe='')}"


def _extend(whole: Json, part: Json, start: int) -> None:
    if not whole:
        whole |= part
        return
    for key in part.keys() & _ONE_FOR_EACH_ROW:
        whole[key] += part[key]
    if "warnings" in part:
        warnings = [_counted_from(start, warning) for warning in part["warnings"]]
        whole["warnings"] = list(dict.fromkeys(whole["warnings"] + warnings))
    if "latency_ms" in part:
        whole["latency_ms"] += part["latency_ms"]


def _counted_from(start: int, message: str) -> str:
    """The service numbers the rows of one part; the caller knows only the whole."""
    return re.sub(r"^Row (\d+)", lambda found: f"Row {start + int(found[1])}", message)
