"""Following one predictor: loading what its `live.json` asks for, and keeping what works."""

from typing import NamedTuple

from ensemblist.errors import EnsemblistError
from ensemblist.registry.disk import read_file
from ensemblist.registry.live import LIVE, Choice, LiveState
from ensemblist.registry.store import Registry
from ensemblist.version import Version
from ensemblist_service.loading.loaded import Loaded
from ensemblist_service.loading.serving import Served, Serving


class Failure(NamedTuple):
    predictor: str
    """Empty where the registry itself cannot be read."""
    version: int | None
    error: str


class Follower:
    def __init__(self, registry: Registry, predictor: str) -> None:
        self.serving: Serving | None = None
        self.failures: list[Failure] = []
        self._registry = registry
        self._predictor = predictor
        self._live_path = registry.path / predictor / LIVE
        self._followed_text: bytes | None = None
        self._loads: dict[int, Loaded] = {}

    def is_current(self) -> bool:
        """Costs one read and one stat."""
        # By content, since two changes can fall within one tick of the file system's clock.
        is_same = self._followed_text is not None and self._followed_text == self._live_text()
        return is_same and all(loaded.is_current() for loaded in self._loads.values())

    def refresh(self) -> None:
        """Blocks while it loads."""
        text, self._followed_text = self._live_text(), None
        try:
            self._follow(self._registry.live(self._predictor))
            self._followed_text = text
        except EnsemblistError as error:
            self.failures = [Failure(self._predictor, None, str(error))]

    def _live_text(self) -> bytes | None:
        try:
            return read_file(self._live_path)
        except (OSError, ValueError):
            return None

    def _follow(self, state: LiveState) -> None:
        loads: dict[int, Loaded] = {}
        failures: list[Failure] = []

        def serve(choice: Choice | None) -> Served | None:
            if choice is None:
                return None
            if choice.version not in loads:
                loads[choice.version] = self._load(choice.version)
            outcome = loads[choice.version].outcome
            if isinstance(outcome, Version):
                try:
                    return Served(outcome, outcome.model(choice.model))
                except EnsemblistError as error:
                    outcome = error
            failures.append(Failure(self._predictor, choice.version, str(outcome)))
            return None

        live = serve(state) or (self.serving.live if self.serving else None)
        # A worker that starts beside a broken version serves what the running ones have kept.
        live = live or next(filter(None, map(serve, reversed(state.previous))), None)
        if live:
            self.serving = Serving(state, live, serve(state.canary), serve(state.shadow))
        self._loads, self.failures = loads, list(dict.fromkeys(failures))

    def _load(self, number: int) -> Loaded:
        loaded = self._loads.get(number)
        if loaded and loaded.is_current():
            return loaded
        return Loaded.attempt(self._registry, self._predictor, number)
