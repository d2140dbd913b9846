"""`ensemblist report`."""

from pathlib import Path
from typing import Annotated

import typer

from ensemblist.cli.options import DEFAULT_REGISTRY, PredictorArgument, RegistryOption


def command(
    name: PredictorArgument,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE.html", help="By default, NAME.html."),
    ] = None,
    version: Annotated[int | None, typer.Option(help="By default, the live version.")] = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
) -> None:
    """Write a version's results and charts as one HTML file, which holds no training row."""
    from ensemblist.cli.output import remarks
    from ensemblist.registry.store import Registry
    from ensemblist.report.page import report_page

    page = report_page(Registry(registry).load(name, version))
    output = output or Path(f"{name}.html")
    output.write_text(page, "utf-8")
    remarks.print(f"Wrote {output}.")
