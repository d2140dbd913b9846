"""Predicting a file of any length, one batch of rows at a time."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import polars as pl

from ensemblist.batches.columns import answer_columns, coverage_columns, explanation_columns
from ensemblist.model import Model
from ensemblist.schema.conventions import describe_changes
from ensemblist.schema.encoder import Encoder
from ensemblist.schema.picking import CellError
from ensemblist.tables.reading import Batch, slices

_MOST_CELLS = 4_000_000


@dataclass(frozen=True)
class Job:
    """All that it takes to answer a batch. A cluster's workers each get one copy."""

    model: Model
    encoder: Encoder
    keep: list[str]
    coverage: float | None = None
    explain: bool = False


class Predicted(NamedTuple):
    frame: pl.DataFrame
    notes: list[str]
    share_read: float


def predict_batches(job: Job, batches: Iterable[Batch], cluster: str | None) -> Iterator[Predicted]:
    """In order. The first batch settles the conventions, so that all rows are read alike."""
    batches = iter(batches)
    first = next(batches)
    suited = job.encoder.suited_to(first.table)
    first.table.notes.extend(describe_changes(job.encoder.schema.columns, suited.schema.columns))
    job = replace(job, encoder=suited)
    # A few columns of text, or many classes, make a row far wider than it is in the file.
    n_rows = max(1, _MOST_CELLS // (suited.schema.width + len(job.model.classes)))
    parts = (part for batch in chain([first], batches) for part in slices(batch, n_rows))
    if cluster is None:
        yield from map(partial(predict_batch, job), parts)
        return
    from ensemblist.cluster import Cluster

    with closing(Cluster(cluster)) as workers:
        workers.share(job)
        yield from workers.map(predict_batch, parts)


def predict_batch(job: Job, batch: Batch) -> Predicted:
    table, model = batch.table, job.model
    kept = [table.column(name) for name in job.keep]
    matrix, warnings = job.encoder.encode(table)
    try:
        answer = model.answer(matrix)
    except CellError as error:  # An imported model counts rows within the batch.
        raise CellError(table.row_number(error.row), error.name, error.problem) from None
    columns = answer_columns(model, answer)
    if job.coverage is not None:
        columns |= coverage_columns(model, answer, job.coverage)
    if job.explain:
        columns |= explanation_columns(model, matrix)
    copied = {
        f"input_{cells.name}" if cells.name in columns else cells.name: cells for cells in kept
    }
    return Predicted(pl.DataFrame(copied | columns), table.notes + warnings, batch.share_read)
