"""The `ensemblist` program: finds the command, runs it, and turns errors into messages."""

import sys
from importlib import import_module
from typing import Annotated

import typer

from ensemblist.errors import EnsemblistError

# Each module has a function `command`.
COMMANDS = {
    "demo": "ensemblist.cli.demo",
    "inspect": "ensemblist_training.cli.inspect",
    "train": "ensemblist_training.cli.train",
    "retrain": "ensemblist_training.cli.retrain",
    "import": "ensemblist_training.cli.import_",
    "list": "ensemblist.cli.list_",
    "compare": "ensemblist.cli.compare",
    "predict": "ensemblist.cli.predict",
    "report": "ensemblist.cli.report",
    "promote": "ensemblist.cli.promote",
    "rollback": "ensemblist.cli.rollback",
    "canary": "ensemblist.cli.canary",
    "shadow": "ensemblist.cli.shadow",
    "prune": "ensemblist.cli.prune",
    "verify": "ensemblist.cli.verify",
    "serve": "ensemblist_service.cli",
}


def _print_release(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print("ensemblist", version("ensemblist"))
        raise typer.Exit


def _program(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_release, help="Show the release and exit.")
    ] = False,
) -> None:
    """Turn a table into bagging, boosting and stacked models, and serve them over HTTP."""


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    app = typer.Typer(
        callback=_program,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    named = [name for name in arguments[:1] if name in COMMANDS]
    try:
        for name in named or COMMANDS:
            command = import_module(COMMANDS[name]).command
            # Left to itself, the list of commands cuts each sentence off at the line's end.
            app.command(name, short_help=command.__doc__.partition(".")[0] + ".")(command)
        app(arguments, prog_name="ensemblist")
    except ModuleNotFoundError as error:
        sys.exit(
            f"Error: This command needs the module {error.name!r}, which is not installed here. "
            "Install Ensemblist with its dependencies or, in Docker, use the training image."
        )
    except (EnsemblistError, OSError) as error:
        # A reader such as `head` has all that it wants. polars gives this error no number.
        sys.exit(1 if "Broken pipe" in str(error) else f"Error: {error}")
