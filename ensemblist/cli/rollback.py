"""`ensemblist rollback`."""

from contextlib import suppress

from ensemblist.cli.lifecycle import open_registry, print_state
from ensemblist.cli.options import DEFAULT_REGISTRY, JsonOption, PredictorArgument, RegistryOption
from ensemblist.cli.output import remarks
from ensemblist.errors import EnsemblistError


def command(
    name: PredictorArgument,
    registry: RegistryOption = DEFAULT_REGISTRY,
    as_json: JsonOption = False,
) -> None:
    """Return to what was live before. Repeat it to go further back."""
    from ensemblist.registry.compatibility import Terms, breaking_changes

    store = open_registry(registry)
    left = store.live(name)
    state = store.rollback(name)
    print_state(name, state, as_json)
    # The version that was left may be damaged: that is one reason to roll back.
    with suppress(EnsemblistError):
        old, new = (Terms.of(store.manifest(name, it.version), it.model) for it in (left, state))
        if changes := breaking_changes(old, new):
            remarks.print(f"Callers written for version {left.version} may break: {changes}.")
