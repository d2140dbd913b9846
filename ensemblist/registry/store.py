"""The registry. Reading takes no lock and writes nothing; each change is whole or not made."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from ensemblist.errors import InputError, NotFoundError, RegistryError, suggest
from ensemblist.manifest import Manifest
from ensemblist.registry import disk, probes
from ensemblist.registry import format as files
from ensemblist.registry.compatibility import Terms, refuse_breaking
from ensemblist.registry.consistency import check_graph, check_manifest
from ensemblist.registry.live import LIVE, Choice, LiveState, Trial, TrialKind
from ensemblist.registry.location import locate
from ensemblist.registry.names import check_name, is_name
from ensemblist.version import Version

_NUMBER = re.compile(r"[1-9][0-9]{0,8}")


class Registry:
    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.path = locate(path)

    def predictors(self) -> list[str]:
        """Their names, sorted. A registry that does not exist yet has none."""
        return sorted(filter(is_name, _subfolders(self.path)))

    def versions(self, predictor: str) -> list[int]:
        """Their numbers, oldest first."""
        return _numbers(self._home(predictor))

    def live(self, predictor: str) -> LiveState:
        path = self._home(predictor) / LIVE
        remedy = f"Restore it, or delete it and run `ensemblist promote {predictor} VERSION`."
        with files.reading(f"The record of what is live for {predictor!r}", remedy):
            text = disk.read_file(path)
            files.check_format(text, path)
            return msgspec.json.decode(text, type=LiveState)

    def manifest(self, predictor: str, number: int | None = None) -> Manifest:
        """Of the live version, unless a number is given. Reads no arrays."""
        return files.read_manifest(self.folder(predictor, number))

    def load(self, predictor: str, number: int | None = None) -> Version:
        """The live version, unless a number is given, with its checksums and indices checked."""
        return files.read_version(self.folder(predictor, number))

    def load_verified(self, predictor: str, number: int) -> Version:
        """As `load`, and every model has answered its probe rows as it did when published."""
        folder = self.folder(predictor, number)
        version = files.read_version(folder)
        with files.reading_version(folder):
            probes.replay(version)
        return version

    def folder(self, predictor: str, number: int | None = None) -> Path:
        number = self.live(predictor).version if number is None else number
        if number not in (numbers := self.versions(predictor)):
            raise NotFoundError(
                f"{predictor!r} has no version {number!r}. "
                f"Its latest versions are: {', '.join(map(str, numbers[-10:])) or 'none'}.",
                "unknown_version",
            )
        return self.path / predictor / str(number)

    def _home(self, predictor: str) -> Path:
        if is_name(predictor) and (self.path / predictor).is_dir():
            return self.path / predictor
        known = self.predictors()
        advice = suggest(predictor, known) if known else "It is empty: run `ensemblist train`."
        raise NotFoundError(
            f"There is no predictor {predictor[:200]!r} in the registry {self.path}. {advice}",
            "unknown_predictor",
        )

    def check_writable(self, predictor: str | None = None) -> None:
        """Fail now, and create nothing, if publishing would fail after a long run."""
        home = self.path / (predictor or "")
        for folder in (self.path, home):
            nearest = next(path for path in (folder, *folder.parents) if path.exists())
            if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
                raise RegistryError(
                    f"Cannot write to the registry {self.path}: {nearest} is not a writable "
                    "folder. Name another with --registry."
                )
        if predictor and (home / LIVE).exists():
            self.live(predictor)

    def publish(
        self,
        predictor: str,
        version: Version,
        *,
        promote: bool = False,
        allow_breaking: bool = False,
    ) -> Version:
        """Store a version under the next number. A predictor's first goes live at once.

        If `promote` is refused, the version stays published.
        """
        home = self.path / check_name(predictor)
        # Nothing is published that could not be loaded.
        with files.reading("The new version", "It was not published."):
            check_manifest(version.manifest)
            check_graph(version.manifest, version.outputs)
            version = probes.with_probes(version)
        content = files.to_files(version)
        with disk.changing(self.path) as aside:
            state = self.live(predictor) if (home / LIVE).exists() else None
            number = max([state.last_number if state else 0, *_numbers(home)]) + 1
            state = (state or LiveState(version=number)).published(number)
            staged = aside / predictor
            disk.write_files(staged / str(number), content)
            disk.write_files(staged, {LIVE: state.to_json()})
            files.read_version(staged / str(number))
            if home.exists():
                disk.move(staged / str(number), home / str(number))
                disk.move(staged / LIVE, home / LIVE)
            else:
                disk.move(staged, home)
        if promote:
            try:
                self.promote(predictor, number, allow_breaking=allow_breaking)
            except RegistryError as error:
                message = f"Version {number} is published, but is not live. {error}"
                raise RegistryError(message, error.code) from error
        return replace(version, predictor=predictor, number=number)

    def promote(
        self,
        predictor: str,
        number: int,
        model: str | None = None,
        *,
        allow_breaking: bool = False,
        instead_of: Choice | None = None,
    ) -> LiveState:
        """Make a version live; with `instead_of`, only if that is still what is live."""
        choice, terms = self._vet(predictor, Choice(version=number, model=model))

        def change(state: LiveState) -> LiveState:
            if instead_of and state.choice != instead_of:
                raise RegistryError(
                    f"The live version of {predictor!r} has meanwhile changed to {state}. "
                    f"Compare again before promoting version {number}.",
                    "live_changed",
                )
            if not allow_breaking and (old := self._callers_terms(predictor, state)):
                refuse_breaking(old, terms, "promote", predictor, number)
            return state.promoted(choice)

        return self._change(predictor, change, LiveState(version=number, model=choice.model))

    def rollback(self, predictor: str) -> LiveState:
        """Return to what was live before. As the way to undo, it is never refused as breaking."""

        def change(state: LiveState) -> LiveState:
            if not state.previous:
                raise RegistryError(
                    f"Nothing was live for {predictor!r} before {state}, so there is nothing to "
                    "roll back to. `ensemblist promote` makes any version live.",
                    "no_rollback",
                )
            self._vet(predictor, state.previous[-1])
            return state.rolled_back()

        return self._change(predictor, change)

    def set_trial(
        self, predictor: str, kind: TrialKind, trial: Trial | None, *, allow_breaking: bool = False
    ) -> LiveState:
        """Start or change the canary or the shadow; None stops it."""
        if trial is None:
            return self._change(predictor, lambda state: state.with_trial(kind, None))
        if not 0 < trial.share <= 1:
            raise InputError(f"A share is above 0 and at most 1, such as 0.1; got {trial.share}.")
        choice, terms = self._vet(predictor, trial)
        vetted = msgspec.structs.replace(trial, model=choice.model)

        def change(state: LiveState) -> LiveState:
            if choice == state.choice:
                raise InputError(f"{predictor!r} has {choice} live. Put another on trial.")
            # No caller sees a shadow's answers.
            old = self._callers_terms(predictor, state)
            if kind == "canary" and old and not allow_breaking:
                refuse_breaking(old, terms, kind, predictor, choice.version)
            return state.with_trial(kind, vetted)

        return self._change(predictor, change)

    def _vet(self, predictor: str, choice: Choice) -> tuple[Choice, Terms]:
        """Prove that a choice can answer; give it in its one spelling, with its terms."""
        version = self.load_verified(predictor, choice.version)
        name = version.model(choice.model).name
        model = None if name == version.manifest.champion else name
        return Choice(version=choice.version, model=model), Terms.of(version.manifest, name)

    def _callers_terms(self, predictor: str, state: LiveState) -> Terms | None:
        """What today's callers rely on: the live model's, or those of the last sound version."""
        for served in (state, *reversed(state.previous)):
            with suppress(NotFoundError, RegistryError):
                return Terms.of(self.manifest(predictor, served.version), served.model)
        return None

    def _change(
        self,
        predictor: str,
        change: Callable[[LiveState], LiveState],
        first: LiveState | None = None,
    ) -> LiveState:
        """Replace `live.json` under the lock; `first` stands in for one that is missing."""
        path = self._home(predictor) / LIVE
        with disk.changing(self.path) as aside:
            state = change(first if first and not path.exists() else self.live(predictor))
            # A version can be pruned between being vetted and the lock being ours.
            for choice in (state, *state.trials.values()):
                self.folder(predictor, choice.version)
            write_live(state, path, aside)
        return state


def write_live(state: LiveState, path: Path, aside: Path) -> None:
    disk.write_files(aside, {LIVE: state.to_json()})
    disk.move(aside / LIVE, path)


def _numbers(home: Path) -> list[int]:
    return sorted(map(int, filter(_NUMBER.fullmatch, _subfolders(home))))


def _subfolders(folder: Path) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return [entry.name for entry in entries if entry.is_dir()]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise RegistryError(f"Cannot list {folder}: {error.strerror}.", "unreadable") from error
