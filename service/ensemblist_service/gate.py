"""The outermost ASGI app. Predict and the FastAPI routes share all that it does."""

import asyncio
import logging
import re
import secrets
from itertools import count
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ensemblist.errors import EnsemblistError
from ensemblist_service.guards.access import check_key
from ensemblist_service.guards.failures import HttpError, failure_reply
from ensemblist_service.messages import Call, Reply
from ensemblist_service.routes.predict import PREDICT_PREFIX, PREDICT_ROUTE, answer_call
from ensemblist_service.service import Service

logger = logging.getLogger(__name__)

_PLAIN_ID = re.compile(rb"[\w.:=/+-]{1,128}")


class Gate:
    def __init__(self, service: Service, api: ASGIApp) -> None:
        self.service = service
        self.api = api
        self._access_log = service.settings.access_log
        self._max_rows = service.settings.max_rows
        self._new_ids = map(f"{secrets.token_hex(6)}-%x".encode().__mod__, count(1))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.api(scope, receive, send)
            return
        started = perf_counter()
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if request_id is None or not _PLAIN_ID.fullmatch(request_id):
            request_id = next(self._new_ids)
        call = Call(request_id, headers, scope["query_string"], self._max_rows)
        code = ""
        try:
            reply = await self._answer(call, scope, receive)
        except Exception as raised:
            error = raised if isinstance(raised, EnsemblistError) else _log_fault(call, raised)
            reply, code = failure_reply(error), error.code
            del error  # Its traceback holds this frame, and so would hold the body.
        try:
            # Counted before it is sent, so that a caller's next scrape already includes it.
            seconds = perf_counter() - started
            self.service.telemetry.count_request(call, reply.status, code, seconds)
            # An overload shows in the metrics; a line for each refusal would only add to it.
            if self._access_log or (code and reply.status != 429):
                _log_request(call, scope["method"], reply.status, code, seconds)
            sent = [(b"content-length", b"%d" % len(reply.body)), (b"x-request-id", request_id)]
            sent += reply.headers
            await send({"type": "http.response.start", "status": reply.status, "headers": sent})
            await send({"type": "http.response.body", "body": reply.body})
        finally:
            self.service.intake.release(call)

    async def _answer(self, call: Call, scope: Scope, receive: Receive) -> Reply:
        path = scope["path"]
        name = path.removeprefix(PREDICT_PREFIX)
        if name and "/" not in name and scope["method"] == "POST":
            call.route = PREDICT_ROUTE
        if self.service.key is not None:
            check_key(self.service.key, path, call.headers.get(b"authorization", b""))
        await self.service.intake.read(call, receive)
        if call.route:
            # The short way in: FastAPI's middleware and routing cost more than most models do.
            return await answer_call(self.service, call, name)
        return await self._ask_fastapi(call, scope)

    async def _ask_fastapi(self, call: Call, scope: Scope) -> Reply:
        messages: list[Message] = []
        # Gives the body once. A response that then listens for a disconnect just waits.
        inbox: asyncio.Queue[Message] = asyncio.Queue()
        inbox.put_nowait({"type": "http.request", "body": call.body})

        async def send(message: Message) -> None:
            messages.append(message)

        scope = {**scope, "call": call}
        try:
            await self.api(scope, inbox.get, send)
        finally:
            call.route = getattr(scope.get("route"), "path", "")
        start, *parts = messages
        headers = [header for header in start["headers"] if header[0] != b"content-length"]
        return Reply(b"".join(part["body"] for part in parts), headers, start["status"])


def _log_fault(call: Call, error: Exception) -> HttpError:
    request_id = call.request_id.decode()
    logger.error("Request raised an error", exc_info=error, extra={"request_id": request_id})
    message = f"The service failed. Its log has the details, under request id {request_id}."
    return HttpError(500, "internal_error", message)


def _log_request(call: Call, method: str, status: int, code: str, seconds: float) -> None:
    # The code but not the message, since a message can quote a cell.
    fields = {
        "request_id": call.request_id.decode(),
        "method": method,
        "route": call.route,
        **dict(zip(("predictor", "version", "model"), call.labels, strict=True)),
        "status": status,
        "code": code,
        "duration_ms": round(seconds * 1000, 3),
    }
    if code:
        logger.warning("Request failed", extra=fields)
    else:
        logger.info("Request answered", extra=fields)
