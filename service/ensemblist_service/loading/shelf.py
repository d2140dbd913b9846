"""Everything that one worker has loaded. A thread polls the registry; requests only look up."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event, Lock, Thread

from ensemblist.errors import EnsemblistError, NotFoundError, RegistryError, suggest
from ensemblist.registry.store import Registry
from ensemblist.version import Version
from ensemblist_service.loading.cache import VersionCache
from ensemblist_service.loading.follower import Failure, Follower
from ensemblist_service.loading.serving import Serving

logger = logging.getLogger(__name__)

# Often enough to serve a change within 2 s, and seldom enough to watch 100 predictors cheaply.
POLL_SECONDS = 0.75
# Most of a load is hashing and packing, which release the interpreter.
_LOADING_THREADS = 4


class Shelf:
    def __init__(self, registry_path: str | Path, *, cache_mb: float = 512) -> None:
        self.registry = Registry(registry_path)
        self.predictors: dict[str, Serving] = {}
        """Replaced whole on each change, so readers need no lock."""
        self.failures: list[Failure] = []
        """What is broken now."""
        self._followers: dict[str, Follower] = {}
        self._cache = VersionCache(self.registry, int(cache_mb * 2**20))
        self._refreshing = Lock()
        self._stopping = Event()
        self._thread = Thread(target=self._poll, name="registry", daemon=True)

    @property
    def ready(self) -> bool:
        return bool(self.predictors)

    def serving(self, name: str) -> Serving:
        if serving := self.predictors.get(name):
            return serving
        for failure in self.failures:
            if failure.predictor in (name, ""):
                raise RegistryError(failure.error, "not_loaded")
        if name in self._followers:
            raise RegistryError(f"{name!r} is being loaded. Try again shortly.", "not_loaded")
        raise NotFoundError(
            f"There is no predictor {name[:200]!r}. {suggest(name, self.predictors)}",
            "unknown_predictor",
        )

    async def version(self, name: str, number: int) -> Version:
        """A version by its number. One that is not in memory is loaded off the event loop."""
        serving = self.serving(name)
        for served in (serving.live, serving.canary, serving.shadow):
            if served and served.version.number == number:
                return served.version
        key = (name, number)
        outcome = (self._cache.get(key) or await asyncio.to_thread(self._cache.load, key)).outcome
        if isinstance(outcome, Version):
            return outcome
        # A fresh error, since each raise would lengthen a kept one's traceback.
        raise type(outcome)(str(outcome), outcome.code)

    def start(self) -> None:
        """Keep refreshing in the background."""
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def _poll(self) -> None:
        while not self._stopping.wait(POLL_SECONDS):
            try:
                self.refresh()
            except Exception:
                logger.exception("Polling the registry failed.")

    def refresh(self) -> None:
        """Catch up with the registry. Blocks while it loads."""
        with self._refreshing:
            failures = self._list_predictors()
            if behind := [name for name, it in self._followers.items() if not it.is_current()]:
                with ThreadPoolExecutor(_LOADING_THREADS, "loading") as pool:
                    for name, serving in zip(behind, pool.map(self._catch_up, behind), strict=True):
                        if serving:
                            self._swap(name, serving)
            failures += [failure for it in self._followers.values() for failure in it.failures]
            self._cache.drop_stale()
            failures += [
                Failure(*key, str(loaded.outcome))
                for key, loaded in self._cache.entries().items()
                if isinstance(loaded.outcome, EnsemblistError)
            ]
            self._report(list(dict.fromkeys(failures)))

    def _catch_up(self, name: str) -> Serving | None:
        follower = self._followers[name]
        if not self._stopping.is_set():
            follower.refresh()
        return follower.serving if follower.serving is not self.predictors.get(name) else None

    def _list_predictors(self) -> list[Failure]:
        """A predictor whose folder is removed is dropped; a registry that vanishes drops none."""
        try:
            names = self.registry.predictors()
            if self._followers and not names and not self.registry.path.is_dir():
                raise RegistryError(f"The registry {self.registry.path} is gone.")
        except RegistryError as error:
            return [Failure("", None, str(error))]
        self._followers = {
            name: self._followers.get(name) or Follower(self.registry, name) for name in names
        }
        if removed := self.predictors.keys() - names:
            logger.info("No longer serving %s.", ", ".join(sorted(removed)))
            self.predictors = {n: s for n, s in self.predictors.items() if n not in removed}
        return []

    def _swap(self, name: str, serving: Serving) -> None:
        before = self.predictors.get(name)
        self.predictors = dict(sorted((self.predictors | {name: serving}).items()))
        if before is None or before.live != serving.live:
            version, model = serving.live
            fields = {"predictor": name, "version": version.number, "model": model.name}
            logger.info("Serving version %d of %r.", version.number, name, extra=fields)

    def _report(self, failures: list[Failure]) -> None:
        for failure in failures:
            if failure not in self.failures:
                fields = {"predictor": failure.predictor, "version": failure.version}
                logger.error("%s", failure.error, extra=fields)
        self.failures = failures
