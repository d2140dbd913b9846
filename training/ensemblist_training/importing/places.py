"""Saying where in a model something was refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ensemblist.errors import CompileError

_PLACE: ContextVar[tuple[str, ...]] = ContextVar("place", default=())


class PlacedError(CompileError):
    """A refusal that already names its place."""


def here() -> tuple[str, ...]:
    return _PLACE.get()


@contextmanager
def inside(*names: str) -> Iterator[None]:
    """Go into a named part of a model. A CompileError from there gets the whole path."""
    token = _PLACE.set((*here(), *names))
    try:
        yield
    except PlacedError:
        raise
    except CompileError as error:
        raise PlacedError(f"Cannot import {' > '.join(here())}: {error}") from error
    finally:
        _PLACE.reset(token)
