"""What training would make of a table, with no training."""

from typing import NamedTuple

from ensemblist.errors import InputError
from ensemblist.schema.columns import ColumnType, Target, Task
from ensemblist.schema.inferring.summary import ColumnSummary
from ensemblist.schema.inferring.survey import survey
from ensemblist.tables.table import Table
from ensemblist_training.options import ColumnOptions, Goal
from ensemblist_training.preparing.dataset import prepare


class Preview(NamedTuple):
    summaries: list[ColumnSummary]
    target: Target | None
    notes: list[str]


def preview(
    table: Table,
    target: str | None,
    *,
    task: Task | None,
    types: dict[str, ColumnType],
    ignore: list[str],
    use: list[str],
) -> Preview:
    """Leaks show only with a target. A table that training refuses is still described."""
    refusals = []
    if target is not None:
        columns = ColumnOptions(target=target, task=task, types=types, ignore=ignore, use=use)
        try:
            dataset = prepare(table, columns, Goal())
        except InputError as error:
            refusals.append(f"Training would stop: {error}")
        else:
            return Preview(dataset.summaries, dataset.schema.target, dataset.notes)
    found = survey(table, target, task=task, types=types, ignore=ignore, use=use)
    goal = found.target.target if found.target else None
    return Preview(found.summaries, goal, found.notes + refusals)
