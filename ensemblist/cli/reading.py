"""The options that say how to read a table, shared by every command that takes one."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, cast, get_args

import typer

from ensemblist.cli.options import split_commas
from ensemblist.errors import InputError, suggest
from ensemblist.schema.columns import ColumnType
from ensemblist.tables.options import ReadOptions
from ensemblist.values.numbers import DecimalMark

FileArgument = Annotated[
    str,
    typer.Argument(
        metavar="FILE", help="CSV, Excel, Parquet, Arrow or JSON; - for standard input."
    ),
]
TypeOption = Annotated[
    list[str] | None,
    typer.Option(
        "--type",
        metavar="COLUMN=TYPE",
        help="Read a column as number, category, boolean, date or text. Repeatable.",
    ),
]


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options below, which it receives as one parameter, `reading`."""
    own = inspect.signature(command).parameters
    shared = inspect.signature(_read_options).parameters

    @wraps(command)
    def run(**arguments: Any) -> None:
        reading = _read_options(**{name: arguments.pop(name) for name in shared})
        command(**arguments, reading=reading)

    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for parameter in (*own.values(), *shared.values())
        if parameter.name != "reading"
    ]
    # Typer builds the command line from these two.
    run.__dict__["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _read_options(
    separator: Annotated[
        str | None, typer.Option(metavar="CHAR", help="The separator: a character, tab or space.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The text encoding, such as cp1252.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet.")] = None,
    skip_rows: Annotated[
        int | None, typer.Option(min=0, max=10**6, metavar="N", help="Rows above the table.")
    ] = None,
    header: Annotated[
        bool | None,
        typer.Option("--header/--no-header", help="Whether the table has a header row."),
    ] = None,
    names: Annotated[
        str | None, typer.Option(metavar="A,B", help="Column names, for a file with no header row.")
    ] = None,
    missing: Annotated[
        list[str] | None,
        typer.Option(metavar="[COLUMN=]VALUE", help="A value that means missing. Repeatable."),
    ] = None,
    decimal: Annotated[DecimalMark | None, typer.Option(help="The decimal mark.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
) -> ReadOptions:
    return ReadOptions(
        separator=separator,
        encoding=encoding,
        sheet=sheet,
        skip_rows=skip_rows,
        header=header,
        names=split_commas(names),
        missing=list(missing or []),
        decimal=decimal,
        day_first=day_first,
    )


def parse_types(pairs: list[str] | None) -> dict[str, ColumnType]:
    types = {}
    for pair in pairs or []:
        name, has_equals, column_type = pair.rpartition("=")
        if not has_equals or column_type not in get_args(ColumnType):
            hint = suggest(column_type, get_args(ColumnType))
            raise InputError(f"--type takes COLUMN=TYPE, not {pair!r}. {hint}")
        types[name.strip()] = cast(ColumnType, column_type)
    return types
