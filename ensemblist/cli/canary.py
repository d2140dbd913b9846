"""`ensemblist canary`."""

from typing import Annotated

import typer

from ensemblist.cli import lifecycle, options


def command(
    name: options.PredictorArgument,
    version: lifecycle.TrialArgument = None,
    share: Annotated[float, typer.Option(help="The share of requests that it answers.")] = 0.05,
    model: lifecycle.ModelOption = None,
    stop: lifecycle.StopOption = False,
    allow_breaking: options.AllowBreakingOption = False,
    registry: options.RegistryOption = options.DEFAULT_REGISTRY,
    as_json: options.JsonOption = False,
) -> None:
    """Send a share of the traffic to another version.

    Requests with the same X-Caller-Key header always go to the same side.
    """
    store = lifecycle.open_registry(registry)
    state = lifecycle.change_trial(
        store, name, "canary", version, model, share, stop=stop, allow_breaking=allow_breaking
    )
    lifecycle.print_state(name, state, as_json)
