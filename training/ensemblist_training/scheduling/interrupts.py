"""Taking Ctrl-C at a safe point."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import current_thread, main_thread


@contextmanager
def deferred_interrupts() -> Iterator[Callable[[], None]]:
    """Ctrl-C raises only from the function that this gives, or else at the end.

    Raised anywhere, it can leave a result half recorded, or be swallowed within an import.
    """
    presses: list[int] = []

    def raise_if_interrupted() -> None:
        if presses:
            raise KeyboardInterrupt

    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if is_ours := is_usual and current_thread() is main_thread():
        signal.signal(signal.SIGINT, lambda number, _: presses.append(number))
    try:
        yield raise_if_interrupted
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    raise_if_interrupted()
