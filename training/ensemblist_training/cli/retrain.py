"""`ensemblist retrain`."""

from typing import Annotated

import typer

from ensemblist.cli.lifecycle import open_registry
from ensemblist.cli.options import (
    DEFAULT_REGISTRY,
    AllowBreakingOption,
    ClusterOption,
    JsonOption,
    PredictorArgument,
    PromoteOption,
    RegistryOption,
)
from ensemblist.cli.output import print_json, results
from ensemblist.cli.reading import FileArgument, with_read_options
from ensemblist.errors import InputError
from ensemblist.tables.options import ReadOptions
from ensemblist_training.cli.progress import ShownProgress
from ensemblist_training.cli.promoting import print_ending, try_to_promote

EXIT_STATUS = {
    "published": 0,
    "promoted": 0,
    "not_better": 3,
    "incomparable": 4,
    "breaking_change": 5,
}


@with_read_options
def command(
    name: PredictorArgument,
    file: FileArgument,
    *,
    test: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Test on these rows, and never train on them."),
    ] = None,
    validation: Annotated[
        str | None, typer.Option(metavar="FILE", help="Validate on these rows, likewise.")
    ] = None,
    budget: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Instead of the live version's.")
    ] = None,
    promote: PromoteOption = False,
    promote_if_better: Annotated[
        bool,
        typer.Option(
            "--promote-if-better", help="Promote only if it beats the live model on unseen rows."
        ),
    ] = False,
    allow_breaking: AllowBreakingOption = False,
    cluster: ClusterOption = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
    as_json: JsonOption = False,
    reading: ReadOptions,
) -> None:
    """Repeat the live version's settings on new data, and publish the result.

    Any option on how to read FILE replaces all those that were stored. Where promotion was asked
    for and not made, the exit status says why: 3, no better than the live model; 4, the two cannot
    be compared; 5, it would break today's callers.
    """
    if promote and promote_if_better:
        raise InputError("Give only one of --promote and --promote-if-better.")
    with ShownProgress() as progress:
        from ensemblist.cli.leaderboard import print_leaderboard
        from ensemblist.metrics.comparison import compare
        from ensemblist_training.api import train_version
        from ensemblist_training.retraining import judge, repeated_options

        store = open_registry(registry)
        before = store.live(name).choice
        live = store.load(name, before.version)
        options = repeated_options(live, budget, reading)
        store.check_writable(name)
        run = train_version(
            file, options, validation=validation, test=test, cluster=cluster, progress=progress
        )
        version = store.publish(name, run.version)

    outcome, reasons, judgement = "published", [], None
    if promote_if_better:
        judgement = judge(run, live, live.model(before.model), has_test_file=test is not None)
        outcome = "incomparable" if judgement.verdict == "incomparable" else "not_better"
        reasons.append(judgement.reason)
    if promote or (judgement and judgement.verdict == "better"):
        refusal = try_to_promote(store, version, allow_breaking, before if judgement else None)
        outcome = "breaking_change" if refusal else "promoted"
        reasons += [str(refusal)] if refusal else []

    if as_json:
        print_json(
            {"predictor": name, "version": version.number, "live": store.live(name).version}
            | {"outcome": outcome, "reason": " ".join(reasons), "judgement": judgement}
            | {"leaderboard": compare([version])}
        )
    else:
        print_leaderboard(version, as_json=False)
        results.print("", *reasons, sep="\n")
        print_ending(store, version, suggests_next=outcome == "published")
    raise typer.Exit(EXIT_STATUS[outcome])
