"""Arguments and options that several commands share."""

import csv
from pathlib import Path
from typing import Annotated

import typer

from ensemblist.registry.location import DEFAULT_REGISTRY as DEFAULT_REGISTRY
from ensemblist.registry.location import REGISTRY_VARIABLE

PredictorArgument = Annotated[str, typer.Argument(metavar="NAME", help="The predictor's name.")]
RegistryOption = Annotated[
    Path, typer.Option(envvar=REGISTRY_VARIABLE, metavar="DIR", help="The registry folder.")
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
    """A name that holds a comma stands in double quotes, as in CSV."""
    lines = csv.reader((text or "").splitlines(), skipinitialspace=True)
    return [part.strip() for line in lines for part in line if part.strip()]
