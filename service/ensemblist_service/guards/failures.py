"""The one place where an exception becomes a status and a `{"error", "code"}` body."""

from typing import Any, NoReturn

import msgspec
from fastapi import Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from ensemblist.errors import (
    EnsemblistError,
    InputError,
    LimitError,
    NotFoundError,
    RegistryError,
)
from ensemblist_service.messages import JSON, Reply

_STATUS_BY_KIND = {LimitError: 413, InputError: 422, NotFoundError: 404, RegistryError: 503}
# A message can quote a name or a cell, and those are as long as the caller likes.
_LONGEST_MESSAGE = 2000


class Failure(msgspec.Struct):
    """What went wrong, where, and what to do, with a stable code for programs."""

    error: str
    code: str


class HttpError(EnsemblistError):
    """A refusal that has a meaning only over HTTP."""

    def __init__(
        self, status: int, code: str, message: str, headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(message, code)
        self.status = status
        self.headers = headers or {}


def busy(limit: str) -> HttpError:
    message = f"The service is at its limit of {limit}. Try again in a moment."
    return HttpError(429, "busy", message, {"retry-after": "1"})


def failure_reply(error: EnsemblistError) -> Reply:
    headers = {"content-type": JSON}
    if isinstance(error, HttpError):
        status = error.status
        headers |= error.headers
    else:
        status = next((s for kind, s in _STATUS_BY_KIND.items() if isinstance(error, kind)), 500)
    body = msgspec.json.encode(Failure(str(error)[:_LONGEST_MESSAGE], error.code))
    return Reply.with_headers(body, headers, status)


async def _raise_routing_error(request: Request, error: HTTPException) -> NoReturn:
    code = {404: "unknown_route", 405: "method_not_allowed"}.get(error.status_code, "bad_request")
    message = f"{error.detail}: {request.method} {request.scope['path']!r}. /docs lists the routes."
    raise HttpError(error.status_code, code, message, dict(error.headers or {}))


async def _raise_validation_error(_: Request, error: RequestValidationError) -> NoReturn:
    problem = error.errors()[0]
    place, *names = problem["loc"]
    message = f"{'.'.join(map(str, names))!r} in the {place} is not valid. {problem['msg']}."
    raise InputError(message, f"invalid_{place}")


# FastAPI's own failures are raised again as ours, and so reach the gate like any other.
FASTAPI_HANDLERS: dict[Any, Any] = {
    HTTPException: _raise_routing_error,
    RequestValidationError: _raise_validation_error,
}
