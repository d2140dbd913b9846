"""`ensemblist predict`: a model's answer for every row of a file."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.progress import Progress

from ensemblist.cli.options import DEFAULT_REGISTRY, PredictorArgument, RegistryOption, split_commas
from ensemblist.cli.output import remarks
from ensemblist.cli.reading import FileArgument, with_read_options
from ensemblist.cli.stopping import exiting_on_sigterm
from ensemblist.errors import InputError
from ensemblist.tables.options import ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from ensemblist.batches.predicting import Predicted

_MOST_NOTES = 20
_SECONDS_BETWEEN_LOG_LINES = 5


@with_read_options
def command(
    name: PredictorArgument,
    file: FileArgument,
    *,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="OUT", help="A .csv, .parquet or .jsonl file to write."
        ),
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="M", help="Not the champion but M.")] = None,
    version: Annotated[
        int | None, typer.Option(metavar="N", help="Not the live one but N.")
    ] = None,
    keep: Annotated[
        str | None, typer.Option(metavar="A,B", help="Columns to copy beside the answers.")
    ] = None,
    coverage: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="Add an interval, or a set of classes, that is right for this share of rows.",
        ),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add each column's contribution to the prediction.")
    ] = False,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to share the work.")
    ] = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
    reading: ReadOptions,
) -> None:
    """Predict every row of a file, in order. Without -o, CSV goes to standard output."""
    from ensemblist.api import load
    from ensemblist.batches.predicting import Job, predict_batches
    from ensemblist.tables.reading import read_batches
    from ensemblist.tables.writing import write_table

    if output and output.is_file() and Path(file).is_file() and output.samefile(file):
        raise InputError(f"Writing to {str(output)!r} would destroy the input. Name another file.")
    loaded = load(name, registry, model, version)
    job = Job(loaded, loaded.encoder, split_commas(keep), coverage, explain)
    predicted = predict_batches(job, read_batches(file, reading), cluster)
    with exiting_on_sigterm():
        write_table(_with_progress(predicted, shows_bar=output is not None), output)


def _with_progress(batches: Iterable["Predicted"], shows_bar: bool) -> Iterator["pl.DataFrame"]:
    shows_bar &= remarks.is_terminal
    notes: dict[str, str] = {}
    n_rows, last_logged = 0, time.monotonic()
    with Progress(console=remarks, transient=True, disable=not shows_bar) as progress:
        task = progress.add_task("Predicting", total=1)
        for frame, batch_notes, share_read in batches:
            yield frame
            n_rows += frame.height
            progress.update(task, completed=share_read, description=f"{n_rows:,} rows")
            if not shows_bar and time.monotonic() - last_logged > _SECONDS_BETWEEN_LOG_LINES:
                remarks.print(f"{n_rows:,} rows, {share_read:.0%}")
                last_logged = time.monotonic()
            for note in batch_notes if len(notes) < _MOST_NOTES else ():
                # Each batch has its own example of an unseen category, and one is enough.
                notes.setdefault(note.partition(", such as")[0], note)
    for note in notes.values():
        remarks.print(note)
    remarks.print(f"Predicted {n_rows:,} row{'s' * (n_rows != 1)}.")
