"""What the commands that change the live version, or put one on trial, have in common."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ensemblist.cli.output import print_json, remarks, results
from ensemblist.errors import InputError

if TYPE_CHECKING:
    from ensemblist.registry.live import LiveState, TrialKind
    from ensemblist.registry.store import Registry

TrialArgument = Annotated[
    int | None, typer.Argument(metavar="[VERSION]", help="The version to put on trial.")
]
ModelOption = Annotated[
    str | None, typer.Option(metavar="M", help="The model that answers, if not the champion.")
]
StopOption = Annotated[bool, typer.Option("--stop", help="End the trial.")]


def open_registry(path: Path) -> "Registry":
    from ensemblist.registry.store import Registry

    return Registry(path)


def describe_state(state: "LiveState") -> str:
    trials = (f"{kind} {trial} on {trial.share * 100:g}%" for kind, trial in state.trials.items())
    return ", ".join([f"{state} is live", *trials])


def print_state(predictor: str, state: "LiveState", as_json: bool) -> None:
    if as_json:
        fields = ("version", "model", "canary", "shadow", "previous")
        print_json({"predictor": predictor} | {field: getattr(state, field) for field in fields})
    else:
        results.print(f"{predictor}: {describe_state(state)}.")


def change_trial(
    registry: "Registry",
    predictor: str,
    kind: "TrialKind",
    version: int | None,
    model: str | None,
    share: float,
    *,
    stop: bool,
    allow_breaking: bool = False,
) -> "LiveState":
    from ensemblist.registry.live import Trial

    if stop == (version is not None):
        raise InputError(f"Give either a VERSION, to start a {kind}, or --stop, to end it.")
    if stop and kind not in registry.live(predictor).trials:
        remarks.print(f"{predictor!r} has no {kind} to stop.")
    trial = None if version is None else Trial(version=version, model=model, share=share)
    return registry.set_trial(predictor, kind, trial, allow_breaking=allow_breaking)
