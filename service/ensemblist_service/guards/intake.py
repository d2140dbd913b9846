"""Reading bodies, within the limits on their size, their time and the memory that they hold."""

import asyncio
import time
import zlib
from functools import partial

from starlette.types import Receive

from ensemblist.errors import InputError, LimitError
from ensemblist_service.guards.failures import HttpError, busy
from ensemblist_service.guards.pool import Pool
from ensemblist_service.messages import Call
from ensemblist_service.settings import Settings

# A flood of batches must not shut out single rows, so bodies this small are always let in.
_ALWAYS_ADMITTED_BYTES = 2**14
_LARGEST_BODIES_HELD = 3
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class Intake:
    def __init__(self, settings: Settings, pool: Pool) -> None:
        self._pool = pool
        self._max_bytes = settings.max_body_bytes
        self._unchecked_bytes = min(self._max_bytes, _ALWAYS_ADMITTED_BYTES)
        self._timeout = settings.body_timeout_seconds
        self._held_bytes: dict[int, int] = {}
        self._deadlines: dict[asyncio.Task[object] | None, float] = {}

    async def read(self, call: Call, receive: Receive) -> None:
        """Fill in `call.body`, which counts as held until `release`."""
        if (declared := int(call.headers.get(b"content-length", 0))) > self._unchecked_bytes:
            self._admit(call, declared, arrived=0)
        task = asyncio.current_task()
        self._deadlines[task] = time.monotonic() + self._timeout
        try:
            chunks, arrived, has_more = [], 0, True
            while has_more:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise HttpError(400, "incomplete_body", "The caller left before it had sent.")
                chunks.append(message.get("body", b""))
                arrived += len(chunks[-1])
                if arrived > self._unchecked_bytes:
                    self._admit(call, arrived, arrived)
                has_more = message.get("more_body", False)
        except asyncio.CancelledError:
            if task is None or task in self._deadlines or task.uncancel():
                raise
            late = f"The body did not arrive within the limit of {self._timeout:g} s."
            raise HttpError(408, "body_timeout", late, {"connection": "close"}) from None
        finally:
            self._deadlines.pop(task, None)
        call.body = b"".join(chunks)
        if encoding := call.headers.get(b"content-encoding"):
            await self._decompress(call, encoding.decode("latin-1").lower())

    def release(self, call: Call) -> None:
        self._held_bytes.pop(id(call), None)

    async def enforce_deadlines(self) -> None:
        """Run for as long as the service does. A timer for each request would cost microseconds."""
        while True:
            await asyncio.sleep(min(1.0, self._timeout / 4))
            now = time.monotonic()
            for task in [task for task, deadline in self._deadlines.items() if deadline < now]:
                del self._deadlines[task]
                if task is not None:
                    task.cancel()

    def _admit(self, call: Call, size: int, arrived: int) -> None:
        """Only bytes that have arrived are held, so a merely declared length bars nobody."""
        if size > self._max_bytes:
            raise LimitError(
                f"The body is over the limit of {self._max_bytes} bytes. Send fewer rows at a time."
            )
        if size > _ALWAYS_ADMITTED_BYTES:
            self._pool.check_room()
            self.release(call)
            room = _LARGEST_BODIES_HELD * self._max_bytes
            if sum(self._held_bytes.values()) + size > room:
                raise busy(f"{room} bytes of waiting bodies")
            self._held_bytes[id(call)] = arrived

    async def _decompress(self, call: Call, encoding: str) -> None:
        if encoding in ("gzip", "deflate"):
            call.body = await self._pool.run(partial(inflate, call.body, self._max_bytes + 1))
            self._admit(call, len(call.body), len(call.body))
        elif encoding != "identity":
            message = f"Cannot read a body encoded as {encoding!r}. Use gzip, deflate or none."
            raise HttpError(415, "unsupported_encoding", message)


def inflate(body: bytes, most_bytes: int) -> bytes:
    """Decompress, stopping at `most_bytes`."""
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        plain = inflater.decompress(body, most_bytes)
    except zlib.error as error:
        raise InputError(f"The body cannot be decompressed: {error}.", "invalid_body") from None
    if len(plain) < most_bytes and (inflater.unused_data or not inflater.eof):
        raise InputError("The body is not one whole compressed stream.", "invalid_body")
    return plain
