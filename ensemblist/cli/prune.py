"""`ensemblist prune`."""

from typing import Annotated

import typer

from ensemblist.cli.lifecycle import open_registry
from ensemblist.cli.options import DEFAULT_REGISTRY, JsonOption, PredictorArgument, RegistryOption
from ensemblist.cli.output import print_json, results


def command(
    name: PredictorArgument,
    keep: Annotated[int, typer.Option(min=0, metavar="N", help="Keep the newest N.")] = 3,
    rollbacks: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Keep only N rollbacks possible, instead of all."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    registry: RegistryOption = DEFAULT_REGISTRY,
    as_json: JsonOption = False,
) -> None:
    """Remove old versions, but none that is live, on trial or the target of a rollback."""
    from ensemblist.registry.pruning import prunable, prune

    store = open_registry(registry)
    removed = (prunable if dry_run else prune)(store, name, keep, rollbacks)
    kept = [number for number in store.versions(name) if number not in removed]
    if as_json:
        print_json({"predictor": name, "removed": removed, "kept": kept, "dry_run": dry_run})
        return
    gone, left = (", ".join(map(str, numbers)) or "none" for numbers in (removed, kept))
    results.print(f"{'Would remove' if dry_run else 'Removed'}: {gone}. Kept: {left}.")
