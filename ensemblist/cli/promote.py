"""`ensemblist promote`."""

from typing import Annotated

import typer

from ensemblist.cli.lifecycle import ModelOption, open_registry, print_state
from ensemblist.cli.options import (
    DEFAULT_REGISTRY,
    AllowBreakingOption,
    JsonOption,
    PredictorArgument,
    RegistryOption,
)


def command(
    name: PredictorArgument,
    version: Annotated[int, typer.Argument(help="The version's number.")],
    model: ModelOption = None,
    allow_breaking: AllowBreakingOption = False,
    registry: RegistryOption = DEFAULT_REGISTRY,
    as_json: JsonOption = False,
) -> None:
    """Make a version live, or another of its models the one that answers."""
    state = open_registry(registry).promote(name, version, model, allow_breaking=allow_breaking)
    print_state(name, state, as_json)
