"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_REGISTRY = Path("models")

PredictorArgument = Annotated[str, typer.Argument(metavar="NAME", help="The predictor's name.")]
RegistryOption = Annotated[
    Path, typer.Option(envvar="ENSEMBLIST_REGISTRY", metavar="DIR", help="The registry folder.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
PromoteOption = Annotated[bool, typer.Option("--promote", help="Make the new version live.")]
ClusterOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
AllowBreakingOption = Annotated[
    bool, typer.Option("--allow-breaking", help="Promote even if today's callers would break.")
]


def split_commas(text: str | None) -> list[str]:
    return [part.strip() for part in (text or "").split(",") if part.strip()]
