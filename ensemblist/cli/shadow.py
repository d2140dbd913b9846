"""`ensemblist shadow`."""

from typing import Annotated

import typer

from ensemblist.cli import lifecycle, options


def command(
    name: options.PredictorArgument,
    version: lifecycle.TrialArgument = None,
    share: Annotated[float, typer.Option(help="The share of requests that it scores.")] = 0.1,
    model: lifecycle.ModelOption = None,
    stop: lifecycle.StopOption = False,
    registry: options.RegistryOption = options.DEFAULT_REGISTRY,
    as_json: options.JsonOption = False,
) -> None:
    """Score a sample of requests with another version too, unseen by callers.

    The service reports its agreement and latency in /models/NAME and /metrics.
    """
    store = lifecycle.open_registry(registry)
    state = lifecycle.change_trial(store, name, "shadow", version, model, share, stop=stop)
    lifecycle.print_state(name, state, as_json)
