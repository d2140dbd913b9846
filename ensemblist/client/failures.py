"""A failed call as a typed error, and whether it is safe to make the call again."""

import random

import httpx
import msgspec

from ensemblist.errors import EnsemblistError, InputError, LimitError, NotFoundError


class ServiceError(EnsemblistError):
    """The service cannot be reached, or failed for a reason that is not the request's."""

    code = "service_error"


class AccessError(ServiceError):
    """The API key is missing or wrong."""


class BusyError(ServiceError):
    """The service stayed overloaded or not ready through every retry."""


class _Failure(msgspec.Struct):
    error: str
    code: str


_KIND_BY_STATUS: dict[int, type[EnsemblistError]] = {
    401: AccessError,
    404: NotFoundError,
    413: LimitError,
    422: InputError,
    429: BusyError,
    503: BusyError,
}
# No call changes anything, so one that was turned away or cut off can be made again. One that
# timed out may still be running, and a second would only add to the load.
_TURNED_AWAY = (429, 502, 503)
_CUT_OFF = (httpx.NetworkError, httpx.ConnectTimeout, httpx.RemoteProtocolError)
_FIRST_PAUSE_SECONDS = 0.2
_LONGEST_PAUSE_SECONDS = 10

Outcome = httpx.Response | httpx.RequestError


def pause_before_retry(outcome: Outcome, n_retried: int) -> float | None:
    """In seconds; None where the call is not to be repeated."""
    pause: float = _FIRST_PAUSE_SECONDS * 2**n_retried
    if isinstance(outcome, httpx.Response) and outcome.status_code in _TURNED_AWAY:
        asked = outcome.headers.get("retry-after", "")
        pause = max(pause, int(asked) if asked.isdecimal() else 0)
    elif not isinstance(outcome, _CUT_OFF):
        return None
    # Jitter, so that callers who were refused together do not come back together.
    return min(pause, _LONGEST_PAUSE_SECONDS) * random.uniform(1, 1.5)


def error_of(response: httpx.Response) -> EnsemblistError:
    try:
        failure = msgspec.json.decode(response.content, type=_Failure)
    except (msgspec.DecodeError, UnicodeError):
        message = (
            f"{response.url} answered {response.status_code} {response.reason_phrase}, but not as "
            "Ensemblist does. Check the address, and any proxy in between."
        )
        # A proxy's limits mean what ours do, but its 404 says nothing about a predictor.
        is_limit = response.status_code in (413, 429, 503)
        return (_KIND_BY_STATUS[response.status_code] if is_limit else ServiceError)(message)
    return _KIND_BY_STATUS.get(response.status_code, ServiceError)(failure.error, failure.code)
