"""`ensemblist inspect`: how a file is read, before any training."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Column, Table

from ensemblist.cli.options import JsonOption, split_commas
from ensemblist.cli.output import print_json, results
from ensemblist.cli.reading import FileArgument, TypeOption, parse_types, with_read_options
from ensemblist.schema.columns import Target, Task
from ensemblist.tables.options import ReadOptions

if TYPE_CHECKING:
    from ensemblist.schema.inferring.summary import ColumnSummary


@with_read_options
def command(
    file: FileArgument,
    *,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What to predict; shows its leaks too.")
    ] = None,
    task: Annotated[Task | None, typer.Option(help="Inferred if not given.")] = None,
    ignore: Annotated[str | None, typer.Option(metavar="A,B", help="Leave these out.")] = None,
    use: Annotated[str | None, typer.Option(metavar="A,B", help="Keep these in any case.")] = None,
    types: TypeOption = None,
    as_json: JsonOption = False,
    registry: Annotated[str | None, typer.Option(hidden=True)] = None,
    reading: ReadOptions,
) -> None:
    """Show how each column of a file is read, and whether training would use it."""
    from ensemblist.tables.reading import read_table
    from ensemblist_training.preparing.preview import preview

    table = read_table(file, reading)
    summaries, goal, notes = preview(
        table,
        target,
        task=task,
        types=parse_types(types),
        ignore=split_commas(ignore),
        use=split_commas(use),
    )
    if as_json:
        about = goal and {"name": goal.name, "task": goal.task, "classes": goal.classes}
        print_json({"rows": len(table), "columns": summaries, "target": about, "notes": notes})
        return
    results.print(f"{len(table):,} rows, {len(summaries):,} columns")
    results.print(_table_of(summaries))
    for note in ([_describe_target(goal)] if goal else []) + notes:
        results.print(note)


def _table_of(summaries: Sequence["ColumnSummary"]) -> Table:
    table = Table(
        Column("column", overflow="fold"),
        Column("type", overflow="fold"),
        Column("missing", justify="right"),
        Column("range", overflow="fold"),
        Column("used", overflow="fold"),
        box=None,
    )
    for summary in summaries:
        table.add_row(
            _printable(summary.name) or "(no name)",
            ", ".join(filter(None, [summary.type, summary.convention])),
            f"{summary.missing:,}",
            _describe_range(summary),
            "yes" if summary.used else f"no: {summary.reason}",
        )
    return table


def _describe_range(summary: "ColumnSummary") -> str:
    if summary.levels is not None:
        return f"{summary.levels:,} levels"
    ends = [end for end in (summary.min, summary.max) if end is not None]
    return " to ".join(map(_describe_end, ends))


def _describe_end(end: str | float) -> str:
    if isinstance(end, str):
        return end.partition("T")[0]
    return f"{end:.16g}" if end % 1 == 0 else f"{end:.8g}"


def _describe_target(target: Target) -> str:
    said = f"Target {target.name!r}: {target.task}"
    if target.task == "binary":
        return f"{said}, {target.classes}, with {target.classes[target.positive_idx]!r} positive."
    return f"{said}, {len(target.classes)} classes." if target.classes else f"{said}."


def _printable(name: str) -> str:
    return name if name.isprintable() else repr(name)
