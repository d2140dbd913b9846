"""The versions that callers have asked for by number, within a bound on their memory."""

from threading import Lock

from ensemblist.registry.store import Registry
from ensemblist_service.loading.loaded import Loaded

Key = tuple[str, int]
"""A predictor's name and a version's number."""


class VersionCache:
    """Drops the least recently used first. A version above the bound by itself is kept alone."""

    def __init__(self, registry: Registry, most_bytes: int) -> None:
        self._registry = registry
        self._most_bytes = most_bytes
        self._entries: dict[Key, Loaded] = {}
        # Held only for moments, since the event loop takes it.
        self._entries_lock = Lock()
        # One load at a time: a burst of requests loads a version once, and memory stays bounded.
        self._loading_lock = Lock()

    def get(self, key: Key) -> Loaded | None:
        with self._entries_lock:
            if loaded := self._entries.pop(key, None):
                self._entries[key] = loaded
            return loaded

    def load(self, key: Key) -> Loaded:
        """Blocks. A failure is kept too, so that a damaged version is not read for each request."""
        # Numbers that do not exist are refused here, and so can neither queue nor fill the cache.
        self._registry.folder(*key)
        with self._loading_lock:
            if loaded := self.get(key):
                return loaded
            loaded = Loaded.attempt(self._registry, *key)
            with self._entries_lock:
                self._entries[key] = loaded
                n_bytes = sum(entry.n_bytes for entry in self._entries.values())
                while n_bytes > self._most_bytes and len(self._entries) > 1:
                    n_bytes -= self._entries.pop(next(iter(self._entries))).n_bytes
            return loaded

    def entries(self) -> dict[Key, Loaded]:
        with self._entries_lock:
            return dict(self._entries)

    def drop_stale(self) -> None:
        """Forget versions that were pruned, replaced or repaired."""
        for key, loaded in self.entries().items():
            if not loaded.is_current():
                with self._entries_lock:
                    self._entries.pop(key, None)
