"""`ensemblist demo`."""

import json
import shlex
from importlib import resources
from typing import Annotated

import typer

from ensemblist.cli.options import DEFAULT_REGISTRY, RegistryOption
from ensemblist.cli.output import results

_NAME = "penguins"


def command(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    serve: Annotated[bool, typer.Option(help="Serve the result.")] = True,
    registry: RegistryOption = DEFAULT_REGISTRY,
) -> None:
    """Train on the built-in table of penguins, then serve it."""
    from ensemblist.cli.leaderboard import print_leaderboard
    from ensemblist.registry.store import Registry
    from ensemblist_service import server
    from ensemblist_service.settings import Settings
    from ensemblist_training.api import train
    from ensemblist_training.cli.progress import ShownProgress

    settings, store = Settings.of(registry=registry, port=port), Registry(registry)
    if _NAME not in store.predictors():
        table = resources.files("ensemblist_training") / "demo" / f"{_NAME}.csv"
        with ShownProgress() as progress, resources.as_file(table) as path:
            train(path, "species", name=_NAME, registry=registry, budget=20, progress=progress)
    version = store.load(_NAME)
    print_leaderboard(version, as_json=False)
    if not serve:
        return

    url = f"http://127.0.0.1:{port}"
    body = shlex.quote(json.dumps({"rows": [version.encoder.example_row()]}))
    key = ' -H "Authorization: Bearer $ENSEMBLIST_API_KEY"' if settings.key() else ""
    curl = f"curl {url}/predict/{_NAME} -H 'Content-Type: application/json'{key} -d {body}"
    results.print(f"\nOpen {url} or, in another terminal, run:\n\n{curl}\n", soft_wrap=True)
    server.serve(settings)
