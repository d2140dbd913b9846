"""`ensemblist report`."""

from pathlib import Path
from typing import Annotated

import typer

from ensemblist.cli.options import DEFAULT_REGISTRY, JsonOption, PredictorArgument, RegistryOption
from ensemblist.errors import InputError


def command(
    name: PredictorArgument,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE.html", help="By default, NAME.html."),
    ] = None,
    version: Annotated[int | None, typer.Option(help="By default, the live version.")] = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
    as_json: JsonOption = False,
) -> None:
    """Write a version's results and charts as one HTML file, which holds no training row."""
    from ensemblist.cli.output import print_json, remarks
    from ensemblist.registry.store import Registry
    from ensemblist.report.page import report_page

    loaded = Registry(registry).load(name, version)
    output = output or Path(f"{name}.html")
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"Cannot write {str(output)!r}. Name a file in a folder that exists.")
    output.write_text(report_page(loaded), "utf-8")
    remarks.print(f"Wrote {output}.")
    if as_json:
        print_json({"predictor": name, "version": loaded.number, "path": str(output)})
