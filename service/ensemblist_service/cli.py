"""`ensemblist serve`."""

from typing import Annotated

import typer

from ensemblist.cli.options import DEFAULT_REGISTRY, RegistryOption


def command(
    host: Annotated[
        str | None,
        typer.Option(help="The address to listen on; 127.0.0.1 unless set. Others need a key."),
    ] = None,
    port: Annotated[int | None, typer.Option(help="8000 unless set; 0 takes a free one.")] = None,
    workers: Annotated[int | None, typer.Option(help="Processes; give each a core.")] = None,
    access_log: Annotated[
        bool | None, typer.Option("--access-log", help="Log every request, not only failures.")
    ] = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
) -> None:
    """Serve every predictor in the registry over HTTP.

    Each option can also be an ENSEMBLIST_* variable, as can the limits and the API key
    (ENSEMBLIST_API_KEY or ENSEMBLIST_API_KEY_FILE).
    """
    from ensemblist_service.server import serve
    from ensemblist_service.settings import Settings

    serve(
        Settings.of(registry=registry, host=host, port=port, workers=workers, access_log=access_log)
    )
