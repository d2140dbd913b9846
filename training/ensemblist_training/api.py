"""Training from Python. The `train` and `retrain` commands come through here too."""

import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from threadpoolctl import threadpool_limits

from ensemblist.errors import InputError
from ensemblist.registry.names import check_name, name_from_file
from ensemblist_training.config import run_options
from ensemblist_training.fitting.workers import LocalWorkers, Workers
from ensemblist_training.options import RunOptions
from ensemblist_training.progress import Progress

if TYPE_CHECKING:
    from ensemblist.arrays import Matrix
    from ensemblist.manifest import Manifest
    from ensemblist.tables.table import Table
    from ensemblist.version import Version
    from ensemblist_training.rows import Rows

# Kernels load from their cache well within this, so any longer is the one-time compile.
_LOADING_SECONDS = 1.5


@dataclass(frozen=True)
class TrainedRun:
    version: "Version"
    test: "Rows | None"
    test_table: "Table"
    """What `test.table_idx` points into."""
    test_scores: "Matrix | None"
    """The champion's, from fits that never saw those rows."""


def train(
    table: Any,
    target: str | None = None,
    *,
    name: str | None = None,
    registry: str | Path | None = None,
    config: str | Path | None = None,
    validation: Any = None,
    test: Any = None,
    promote: bool = False,
    allow_breaking: bool = False,
    cluster: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> "Version":
    """Train on a file or a pandas or polars frame, and publish the result as a new version.

    `options` are the command's, with underscores: `budget=30, metric="f1", ignore=["id"]`.
    """
    from ensemblist.registry.store import Registry

    checked = run_options({"target": target, **options}, config)
    if name is None and (not isinstance(table, str | Path) or str(table) == "-"):
        raise InputError("This table has no file name to be named after. Give it a name (--name).")
    name = name_from_file(table) if name is None else check_name(name)
    store = Registry(registry)
    store.check_writable(name)
    trained = train_version(
        table, checked, validation=validation, test=test, cluster=cluster, progress=progress
    )
    return store.publish(name, trained.version, promote=promote, allow_breaking=allow_breaking)


def train_version(
    source: Any,
    options: RunOptions,
    *,
    validation: Any = None,
    test: Any = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> TrainedRun:
    """A run that publishes nothing. Its budget counts from `progress.started`."""
    progress = progress or Progress()
    # This process only steers. Its own threads would take the cores from the workers.
    with closing(_start_workers(cluster)) as workers, threadpool_limits(1, "blas"):
        # Imported only now, so that these load while the workers load theirs.
        from ensemblist.tables.reading import read_table
        from ensemblist_training.planning.agenda import with_members
        from ensemblist_training.preparing.dataset import prepare
        from ensemblist_training.run import run

        with_members(options.models)  # Refuses a misspelt name before a long read.
        deadline = progress.started + options.budget + _compile_kernels()
        progress.working_on("Reading")
        reading = options.columns.reading
        table = read_table(source, reading)
        dataset = prepare(table, options.columns, options.goal)
        progress.read(dataset)
        test_table = table if test is None else read_table(test, reading)
        outcome = run(
            dataset,
            options,
            validation=None
            if validation is None
            else dataset.rows_of(read_table(validation, reading)),
            test=None if test is None else dataset.rows_of(test_table),
            workers=workers,
            deadline=deadline,
            progress=progress,
        )
    return TrainedRun(outcome.version, outcome.test, test_table, outcome.test_scores)


def options_of(manifest: "Manifest") -> RunOptions:
    """What a trained version was asked for."""
    return msgspec.convert(manifest.settings, RunOptions)


def _start_workers(cluster: str | None) -> Workers:
    if cluster is None:
        return LocalWorkers()
    from ensemblist_training.fitting.cluster import ClusterWorkers

    return ClusterWorkers(cluster)


def _compile_kernels() -> float:
    """The seconds that compiling took, which the budget does not cover."""
    from ensemblist.graph.jit import warm_up

    started = time.monotonic()
    warm_up()
    seconds = time.monotonic() - started
    return seconds if seconds > _LOADING_SECONDS else 0.0
