"""Keeping compiled kernels on disk.

Numba's own cache refuses a folder that it cannot write to, even for reading, and does not notice
an edit to what a kernel uses from another file. This one uses NUMBA_CACHE_DIR if that is set, and
otherwise `__pycache__` and then the user's cache folder. It reads each, writes to the first that
lets it, and works without any.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from numbers import Number
from pathlib import Path
from typing import Any

from numba.core import caching, config
from numba.core.runtime import rtsys
from numba.extending import _Intrinsic, is_jitted


class KernelCache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], on_miss: Callable[[], None]) -> None:
        self._function = function
        self._on_miss = on_miss
        _source_hash(function.__module__)  # Now, while the files are still what was imported.

    def load_overload(self, signature: Any, context: Any) -> Any:
        for folder in self._folders():
            try:
                if (compiled := folder.load_overload(signature, context)) is not None:
                    return compiled
            except Exception:  # An entry is a pickle, and a damaged one can raise anything.
                with suppress(OSError):
                    folder.flush()
        self._on_miss()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        for folder in self._folders():
            with suppress(Exception):
                folder.save_overload(signature, compiled)
                return

    def _folders(self) -> Iterator[Any]:
        default = [caching.InTreeCacheLocator, caching.UserWideCacheLocator]
        for kind in [caching.UserProvidedCacheLocator] if config.CACHE_DIR else default:
            yield _cache_in(kind)(self._function)


@cache
def _cache_in(kind: Any) -> Any:
    class Locator(kind):  # type: ignore[misc]
        @classmethod
        def from_function(cls, function: Callable[..., Any], file: str) -> "Locator":
            locator = cls(function, file)
            locator.module = function.__module__
            return locator

        def get_source_stamp(self) -> bytes:
            return _source_hash(self.module)

        def get_disambiguator(self) -> str:
            # Part of the files' names. Numba writes the index before the code, so under one name
            # a new index could be found beside old code.
            return self.get_source_stamp().hex()[:16]

    class Store(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (Locator,)

    class Cache(caching.FunctionCache):  # type: ignore[misc]
        _impl_class = Store

        def load_overload(self, signature: Any, context: Any) -> Any:
            # Numba would first import its whole compiler, which takes half a second. Finished code
            # needs only the runtime.
            rtsys.initialize(context)
            return self._load_overload(signature, context)

    return Cache


@cache
def _source_hash(name: str) -> bytes:
    """Covers a module, the numbers that it imports, and the modules of the functions it calls."""
    module = sys.modules[name]
    callees = {
        inspect.unwrap(value).__module__
        for value in vars(module).values()
        if is_jitted(value) or isinstance(value, _Intrinsic)
    }
    numbers = {
        key: value
        for key, value in vars(module).items()
        if key.isupper() and isinstance(value, Number)
    }
    source = Path(inspect.getfile(module)).read_bytes() + repr(numbers).encode()
    return hashlib.sha256(b"".join([source, *map(_source_hash, sorted(callees - {name}))])).digest()
