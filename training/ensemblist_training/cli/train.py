"""`ensemblist train`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import typer

from ensemblist.cli.lifecycle import open_registry
from ensemblist.cli.options import (
    DEFAULT_REGISTRY,
    AllowBreakingOption,
    ClusterOption,
    JsonOption,
    PromoteOption,
    RegistryOption,
    split_commas,
)
from ensemblist.cli.output import results
from ensemblist.cli.reading import FileArgument, TypeOption, parse_types, with_read_options
from ensemblist.errors import InputError
from ensemblist.schema.columns import Task
from ensemblist.tables.options import ReadOptions
from ensemblist_training.cli.promoting import print_ending, try_to_promote


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


Word = str | None
Number = float | None


@with_read_options
def command(
    file: FileArgument,
    *,
    target: Annotated[Word, _option("COLUMN", "The column to predict.")] = None,
    name: Annotated[
        Word, typer.Option("--name", metavar="NAME", help="The predictor's; the file's unless set.")
    ] = None,
    budget: Annotated[Number, _option("SECONDS", "For the whole command; 60 unless set.")] = None,
    metric: Annotated[Word, _option("NAME", "What picks the champion, such as f1 or mae.")] = None,
    task: Annotated[Task | None, typer.Option(help="Inferred unless set.")] = None,
    models: Annotated[Word, _option("A,B|all", "Fit these, not the default portfolio.")] = None,
    config: Annotated[Path | None, _option("FILE.toml", "An experiment's settings.")] = None,
    validation: Annotated[Word, _option("FILE", "Compare the models on these rows.")] = None,
    test: Annotated[Word, _option("FILE", "Give the unbiased figures on these rows.")] = None,
    group: Annotated[Word, _option("COLUMN", "Keep each group's rows together.")] = None,
    time: Annotated[Word, _option("COLUMN", "Score only on later rows.")] = None,
    weight: Annotated[Word, _option("COLUMN", "Weight the rows.")] = None,
    ignore: Annotated[Word, _option("A,B", "Columns to leave out.")] = None,
    use: Annotated[
        Word, _option("A,B", "Columns to keep though they look like ids or leaks.")
    ] = None,
    types: TypeOption = None,
    split_duplicates: Annotated[
        bool,
        typer.Option("--split-duplicates", help="Let equal rows fall on both sides of a split."),
    ] = False,
    positive_class: Annotated[Word, _option("LABEL", "The class that counts as a yes.")] = None,
    floor: Annotated[
        Word, _option("METRIC=N", "What the threshold must hold: precision=0.9.")
    ] = None,
    false_positive_cost: Annotated[Number, _option("N", "Set the threshold by costs.")] = None,
    false_negative_cost: Annotated[Number, _option("N", "Set the threshold by costs.")] = None,
    rebalance: Annotated[
        Literal["weights", "undersample", "smote"] | None,
        typer.Option(help="Even out the classes inside each fold."),
    ] = None,
    max_latency_us: Annotated[Number, _option("N", "The champion's limit for one row.")] = None,
    seed: Annotated[int | None, _option("N", "0 unless set.")] = None,
    promote: PromoteOption = False,
    allow_breaking: AllowBreakingOption = False,
    cluster: ClusterOption = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
    as_json: JsonOption = False,
    reading: ReadOptions,
) -> None:
    """Train models on a table, compare them, and publish them as a new version."""
    from ensemblist_training.api import train
    from ensemblist_training.cli.progress import ShownProgress

    with ShownProgress() as progress:
        version = train(
            file,
            target,
            name=name,
            budget=budget,
            metric=metric,
            task=task,
            models=models,
            config=config,
            validation=validation,
            test=test,
            group=group,
            time=time,
            weight=weight,
            ignore=ignore,
            use=use,
            types=parse_types(types) or None,
            split_duplicates=split_duplicates or None,
            positive_class=positive_class,
            floor=_parse_floor(floor) or None,
            false_positive_cost=false_positive_cost,
            false_negative_cost=false_negative_cost,
            rebalance=rebalance,
            max_latency_us=max_latency_us,
            seed=seed,
            cluster=cluster,
            registry=registry,
            progress=progress,
            **msgspec.to_builtins(reading),
        )

    from ensemblist.cli.leaderboard import print_leaderboard

    store = open_registry(registry)
    refusal = try_to_promote(store, version, allow_breaking) if promote else None
    print_leaderboard(version, as_json)
    if not as_json:
        results.line()
        print_ending(store, version, suggests_next=not refusal)
    if refusal:
        raise refusal


def _parse_floor(text: str | None) -> dict[str, float]:
    try:
        pairs = (pair.split("=") for pair in split_commas(text))
        return {metric.strip(): float(value) for metric, value in pairs}
    except ValueError:
        raise InputError(
            f"--floor takes METRIC=NUMBER, such as precision=0.9, not {text!r}."
        ) from None
