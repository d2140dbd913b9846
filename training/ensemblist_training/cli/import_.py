"""`ensemblist import`."""

from pathlib import Path
from typing import Annotated

import typer

from ensemblist.cli.lifecycle import open_registry
from ensemblist.cli.options import (
    DEFAULT_REGISTRY,
    AllowBreakingOption,
    JsonOption,
    PromoteOption,
    RegistryOption,
    split_commas,
)
from ensemblist.cli.output import print_json, remarks, results
from ensemblist.cli.reading import with_read_options
from ensemblist.tables.options import ReadOptions
from ensemblist_training.cli.promoting import print_ending, try_to_promote


@with_read_options
def command(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="MODEL_FILE...",
            help="joblib or pickle files, or those of LightGBM, XGBoost or CatBoost.",
        ),
    ],
    data: Annotated[
        str, typer.Option(metavar="FILE", help="Rows to check and score the models on.")
    ],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column that they predict.")],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="The predictor's name.")],
    reading: ReadOptions,
    metric: Annotated[
        str | None, typer.Option(metavar="NAME", help="The metric that picks the champion.")
    ] = None,
    positive_class: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Which of two classes is the positive one.")
    ] = None,
    ignore: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Columns that a model without column names must skip."),
    ] = None,
    promote: PromoteOption = False,
    allow_breaking: AllowBreakingOption = False,
    registry: RegistryOption = DEFAULT_REGISTRY,
    as_json: JsonOption = False,
) -> None:
    """Compile fitted models, check them against their originals, and publish them as one version.

    Loading a pickle runs its code, so import only files that you trust. No other command loads
    one, and nothing pickled reaches the registry.
    """
    with remarks.status("Compiling the models and checking them against their originals"):
        from ensemblist.cli.leaderboard import print_leaderboard
        from ensemblist.metrics.comparison import compare
        from ensemblist_training.importing import import_models

        version = import_models(
            files,
            data,
            target=target,
            name=name,
            registry=registry,
            metric=metric,
            positive_class=positive_class,
            ignore=split_commas(ignore),
            reading=reading,
        )
    checks = {
        record.name: {
            key: record.recipe.settings[key] for key in ("largest_difference", "speed_up")
        }
        for record in version.manifest.models
    }
    store = open_registry(registry)
    refusal = try_to_promote(store, version, allow_breaking) if promote else None
    if as_json:
        print_json(
            {"predictor": name, "version": version.number, "live": store.live(name).version}
            | {"checks": checks, "leaderboard": compare([version])}
        )
    else:
        for model, check in checks.items():
            results.print(
                f"{model}: largest difference from the original {check['largest_difference']:.2g}; "
                f"one row is {check['speed_up']:,.0f}x faster."
            )
        results.line()
        print_leaderboard(version, as_json=False)
        results.line()
        print_ending(store, version, suggests_next=not refusal)
    if refusal:
        raise refusal
