"""Promoting a version that a command has just published, and saying what became of it."""

import shlex
from typing import TYPE_CHECKING

from ensemblist.cli.lifecycle import describe_state
from ensemblist.cli.options import DEFAULT_REGISTRY
from ensemblist.cli.output import results
from ensemblist.errors import RegistryError

if TYPE_CHECKING:
    from ensemblist.registry.live import Choice
    from ensemblist.registry.store import Registry
    from ensemblist.version import Version


def try_to_promote(
    store: "Registry", version: "Version", allow_breaking: bool, instead_of: "Choice | None" = None
) -> RegistryError | None:
    """Gives the refusal, if it would break today's callers, so that the results still show."""
    try:
        store.promote(
            version.predictor, version.number, allow_breaking=allow_breaking, instead_of=instead_of
        )
    except RegistryError as error:
        if error.code != "breaking_change":
            raise
        return error
    return None


def print_ending(store: "Registry", version: "Version", *, suggests_next: bool = True) -> None:
    name, number = version.predictor, version.number
    state = store.live(name)
    if state.version == number:
        results.print(f"Version {number} is published and live.")
        purpose, command = "To serve it", "serve"
    else:
        results.print(f"Version {number} is published, not promoted: {describe_state(state)}.")
        purpose, command = "To make it live", f"promote {name} {number}"
    if store.path != DEFAULT_REGISTRY:
        command += f" --registry {shlex.quote(str(store.path))}"
    if suggests_next:
        results.print(f"{purpose}: ensemblist {command}", soft_wrap=True)
