"""uvicorn's connections, with the guards that must act before the gate sees a request."""

import asyncio

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from ensemblist_service.guards.failures import HttpError, failure_reply

_MOST_HEADER_BYTES = 2**16


class _OneWrite:
    """Stands in for a transport, and sends a reply's headers and body in one packet.

    Two cost a tenth more for a small request. The gate never streams, so nothing waits for long.
    """

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._parts: list[bytes] = []
        self.write = self._parts.append
        self.is_closing = transport.is_closing

    def flush(self) -> None:
        if self._parts and not self.is_closing():
            self._transport.write(b"".join(self._parts))
        self._parts.clear()

    def close(self) -> None:
        self.flush()
        self._transport.close()


class GuardedProtocol(HttpToolsProtocol):
    """uvicorn alone takes headers of any size, and waits for them for any time."""

    _header_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._one_write = _OneWrite(transport)
        self._was_used = True
        self._close_if_idle()

    def connection_lost(self, exc: Exception | None) -> None:
        self._idle_check.cancel()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        self._one_write.flush()
        super().shutdown()

    def data_received(self, data: bytes) -> None:
        scope_before = self.scope
        self._header_bytes += len(data)
        self._parse(data)
        # "100 Continue" must go out ahead of the reply.
        if self.cycle and self.cycle.scope is self.scope and not self.expect_100_continue:
            self.cycle.transport = self._one_write  # type: ignore[assignment]
        if self.scope is not scope_before:
            # The piece in which the headers began is not counted: it can also hold another body.
            self._header_bytes = 0
        elif self._header_bytes > _MOST_HEADER_BYTES:
            message = f"The headers are over the limit of {_MOST_HEADER_BYTES} bytes."
            self._refuse(HttpError(431, "headers_too_large", message))

    def on_body(self, body: bytes) -> None:
        # Counting starts again, since uvicorn keeps a chunked body's trailers as it does headers.
        self._header_bytes = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        # After the other requests that are ready. A system call between each two would leave the
        # CPU's caches cold for the next, which costs a sixth of the throughput.
        self.loop.call_soon(self._one_write.flush)
        self._was_used = True
        # Otherwise uvicorn would only set a timer for each request, where one in all will do.
        if self.pipeline or self.flow.read_paused:
            super().on_response_complete()

    def _should_upgrade(self) -> bool:
        """Makes uvicorn pass over a request that offers an upgrade, which `_parse` then repeats."""
        return True

    def _parse(self, data: bytes) -> None:
        """Decline offers of another protocol, such as Java's client makes by default.

        The parser skips the body of such a request, so a new one reads it again without the offer.
        """
        self._unset_keepalive_if_required()
        while True:
            try:
                return self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as offer:
                if self.scope["method"] == "CONNECT":
                    break
                data = self._head_without_upgrade() + data[offer.args[0] :]
                self.parser = httptools.HttpRequestParser(self)
            except httptools.HttpParserError:
                break
        message = "The request is not valid. This port speaks plain HTTP/1.1."
        return self._refuse(HttpError(400, "invalid_http", message))

    def _head_without_upgrade(self) -> bytes:
        version = self.parser.get_http_version().encode()
        start = b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)
        headers = (b"%s: %s" % pair for pair in self.headers if pair[0] != b"upgrade")
        return b"\r\n".join([start, *headers, b"", b""])

    def _close_if_idle(self) -> None:
        """Idle is a whole keep-alive period with no reply, and no request in hand."""
        if self._was_used or not (self.cycle is None or self.cycle.response_complete):
            self._was_used = False
            self._idle_check = self.loop.call_later(self.timeout_keep_alive, self._close_if_idle)
        else:
            # Not `close`, which would wait for ever on a caller who does not read.
            self.transport.abort()

    def _refuse(self, error: HttpError) -> None:
        reply = failure_reply(error)
        lines = [STATUS_LINE[reply.status], *(b"%s: %s\r\n" % pair for pair in reply.headers)]
        lines.append(b"content-length: %d\r\nconnection: close\r\n\r\n" % len(reply.body))
        self._one_write.write(b"".join(lines) + reply.body)
        self._one_write.close()
