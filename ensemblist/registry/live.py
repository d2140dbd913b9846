"""`live.json`: what answers for a predictor, what is on trial, and what answered before."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self

import msgspec
from msgspec.structs import replace

from ensemblist.registry.format import FORMAT

LIVE = "live.json"
_EVENTS_KEPT = 100

TrialKind = Literal["canary", "shadow"]
Action = Literal["publish", "promote", "rollback", "canary", "shadow", "stop canary", "stop shadow"]
VersionNumber = Annotated[int, msgspec.Meta(ge=1, lt=10**9)]


class Choice(msgspec.Struct, frozen=True, kw_only=True):
    """A version, and which of its models answers."""

    version: VersionNumber
    model: str | None = None
    """None for the champion."""

    @property
    def choice(self) -> "Choice":
        """Without the fields of a subclass."""
        return Choice(version=self.version, model=self.model)

    def __str__(self) -> str:
        return f"version {self.version}" + (f" (model {self.model!r})" if self.model else "")


class Trial(Choice, frozen=True, kw_only=True):
    share: Annotated[float, msgspec.Meta(gt=0, le=1)]
    """Of the requests: those that a canary answers, or that a shadow scores as well."""


class Event(Choice, frozen=True, kw_only=True):
    action: Action
    time: datetime


class LiveState(Choice, frozen=True, kw_only=True):
    """Its own `version` and `model` are the live ones."""

    format: int = FORMAT
    canary: Trial | None = None
    shadow: Trial | None = None
    previous: list[Choice] = []
    """What rollbacks return to, the last first."""
    last_number: int = 0
    """The highest number ever given, which outlasts that version."""
    history: list[Event] = []
    """The latest changes, oldest first."""

    @property
    def trials(self) -> dict[TrialKind, Trial]:
        both: dict[TrialKind, Trial | None] = {"canary": self.canary, "shadow": self.shadow}
        return {kind: trial for kind, trial in both.items() if trial}

    def published(self, number: int) -> Self:
        return replace(self, last_number=number)._noted("publish", Choice(version=number))

    def promoted(self, choice: Choice) -> Self:
        if choice == self.choice:
            return self
        return self._switched(choice, [*self.previous, self.choice])._noted("promote", choice)

    def rolled_back(self) -> Self:
        *earlier, choice = self.previous
        return self._switched(choice, earlier)._noted("rollback", choice)

    def with_trial(self, kind: TrialKind, trial: Trial | None) -> Self:
        changed = replace(self, **{kind: trial})
        if trial:
            return changed._noted(kind, trial)
        if stopped := self.trials.get(kind):
            return changed._noted("stop canary" if kind == "canary" else "stop shadow", stopped)
        return self

    def _switched(self, choice: Choice, previous: list[Choice]) -> Self:
        # A trial is a comparison with what was live, so it ends with it.
        ended = self.with_trial("canary", None).with_trial("shadow", None)
        return replace(ended, version=choice.version, model=choice.model, previous=previous)

    def _noted(self, action: Action, choice: Choice) -> Self:
        now = datetime.now(UTC).replace(microsecond=0)
        event = Event(action=action, time=now, version=choice.version, model=choice.model)
        return replace(self, history=[*self.history, event][-_EVENTS_KEPT:])

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1)
