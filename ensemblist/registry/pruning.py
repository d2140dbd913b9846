"""Removing old versions."""

from msgspec.structs import replace

from ensemblist.registry import disk
from ensemblist.registry.live import LIVE, LiveState
from ensemblist.registry.store import Registry, write_live


def prunable(
    registry: Registry, predictor: str, keep: int, rollbacks: int | None = None
) -> list[int]:
    """The versions that `prune` would remove."""
    return _plan(registry.live(predictor), registry.versions(predictor), keep, rollbacks)[1]


def prune(registry: Registry, predictor: str, keep: int, rollbacks: int | None = None) -> list[int]:
    """Remove all but the newest `keep` versions and those that are live, on trial or the target of
    a rollback. With `rollbacks`, only so many rollbacks stay possible. Returns what was removed.
    """
    # Before the lock, which would create a registry that is not there.
    registry.live(predictor)
    with disk.changing(registry.path) as aside:
        state = registry.live(predictor)
        planned, removed = _plan(state, registry.versions(predictor), keep, rollbacks)
        # First, so that nothing ever points to a version that is gone.
        if planned != state:
            write_live(planned, registry.path / predictor / LIVE, aside)
            aside.rmdir()
        for number in removed:
            disk.remove(registry.folder(predictor, number), aside)
    return removed


def _plan(
    state: LiveState, numbers: list[int], keep: int, rollbacks: int | None
) -> tuple[LiveState, list[int]]:
    previous = state.previous[::-1][:rollbacks][::-1]
    needed = {choice.version for choice in (state, *state.trials.values(), *previous)}
    needed.update(numbers[::-1][:keep])
    planned = replace(state, previous=previous, last_number=max([state.last_number, *numbers]))
    return planned, [number for number in numbers if number not in needed]
