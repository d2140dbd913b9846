"""`ensemblist compare`: the leaderboard, or every model scored on a file."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ensemblist.cli.options import (
    DEFAULT_REGISTRY,
    JsonOption,
    PredictorArgument,
    RegistryOption,
    split_commas,
)
from ensemblist.cli.reading import with_read_options
from ensemblist.errors import InputError
from ensemblist.tables.options import ReadOptions

if TYPE_CHECKING:
    from ensemblist.version import Version


@with_read_options
def command(
    name: PredictorArgument,
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="Rows to score, with their target.")
    ] = None,
    versions: Annotated[
        str | None, typer.Option(metavar="1,2", help="By default, the live version.")
    ] = None,
    models: Annotated[str | None, typer.Option(metavar="A,B", help="By default, all.")] = None,
    weight: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The file's column of weights.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The file's column of entities.")
    ] = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
    as_json: JsonOption = False,
    *,
    reading: ReadOptions,
) -> None:
    """Show a predictor's leaderboard or, given a file, score every model on its rows."""
    from ensemblist.cli.leaderboard import print_comparison
    from ensemblist.cli.output import print_json, remarks
    from ensemblist.metrics.comparison import compare
    from ensemblist.registry.store import Registry

    if file is None and (weight or group):
        raise InputError("--weight and --group name columns of a FILE, and none was given.")
    store = Registry(registry)
    live = store.live(name)
    numbers = sorted(_numbers(versions) or [live.version], key=lambda it: it != live.version)
    loaded = [store.load(name, number) for number in numbers]
    if file is not None:
        for version in loaded:
            version.warm()  # Or packing a model's trees would count as its time.
    comparison = compare(
        loaded,
        champion=live.model if numbers[0] == live.version else None,
        models=split_commas(models),
        **({} if file is None else _read(file, reading, loaded[0], weight, group, as_json)),
    )
    if as_json:
        print_json(comparison)
        return
    for warning in comparison.warnings:
        remarks.print(warning)
    print_comparison(comparison, loaded[0].manifest)


def _numbers(text: str | None) -> list[int]:
    try:
        return list(dict.fromkeys(map(int, split_commas(text))))
    except ValueError:
        raise InputError(f"--versions takes numbers, such as 1,2; got {text!r}.") from None


def _read(
    file: str,
    options: ReadOptions,
    version: "Version",
    weight: str | None,
    group: str | None,
    as_json: bool,
) -> dict[str, Any]:
    """The file, as arguments of `compare`."""
    import numpy as np

    from ensemblist.metrics.roles import read_groups, read_weights
    from ensemblist.tables.reading import read_table

    table = read_table(file, options)
    truth = version.encoder.encode_target(table)
    counted = np.zeros(len(table), np.bool_) if truth is None else ~np.isnan(truth)
    if not counted.any():
        if as_json:
            return {"rows": table}
        raise InputError(
            f"{file} has no values in the target column {version.manifest.schema.target.name!r}, "
            "so there is nothing to score. --json gives each model's answers without it."
        )
    return {
        "rows": table,
        "weights": read_weights(table, weight, counted) if weight else None,
        "groups": read_groups(table, group) if group else None,
    }
