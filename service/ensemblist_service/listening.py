"""The listening sockets, and the rule on where they may listen."""

import socket
import sys
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any, cast

from ensemblist.errors import InputError
from ensemblist_service.settings import Settings

# uvloop accepts one connection from each socket in a turn of the event loop. With only one, a
# probe that arrives in a burst waits a turn for each connection ahead of it.
_ACCEPTS_A_TURN = 16


def listen(settings: Settings) -> socket.socket:
    is_guarded = settings.key() is not None or settings.allow_anonymous
    try:
        found = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found)  # IPv4, where the name has both.
        if not (is_guarded or ip_address(address[0]).is_loopback):
            raise InputError(
                f"Other machines can reach {settings.host}, so the service needs a key there. Set "
                "ENSEMBLIST_API_KEY or ENSEMBLIST_API_KEY_FILE, or else "
                "ENSEMBLIST_ALLOW_ANONYMOUS=1 to let anyone call it."
            )
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on {settings.host!r}, port {settings.port}: {error}. "
            "Choose another --host or --port."
        ) from None


def sockets_for(n_workers: int, listener: socket.socket) -> list[socket.socket]:
    """What to hand to uvicorn, which hands it on to each worker."""
    if n_workers == 1 or sys.platform != "linux":
        return _accepting(listener)
    # On one shared socket, the first worker to wake takes all of a caller's connections, and keeps
    # them. Linux deals connections out evenly among sockets that share a port.
    own = _OwnSockets(listener.family, listener.getsockname())
    listener.close()
    return cast(list[socket.socket], own)


@dataclass(frozen=True)
class _OwnSockets:
    """Becomes a worker's own sockets as the worker unpickles it."""

    family: socket.AddressFamily
    address: Any

    def __reduce__(self) -> tuple[Callable[..., list[socket.socket]], tuple[Any, ...]]:
        return _bind_shared_port, (self.family, self.address)


def _bind_shared_port(family: socket.AddressFamily, address: Any) -> list[socket.socket]:
    """Not yet listening, so that a worker is dealt no connection before it has loaded."""
    own = socket.socket(family)
    own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    if family == socket.AF_INET6:
        own.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
    own.bind(address)
    return _accepting(own)


def _accepting(listener: socket.socket) -> list[socket.socket]:
    # Connections inherit this. Without it, a reply written in two parts waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return [listener, *(listener.dup() for _ in range(_ACCEPTS_A_TURN - 1))]
