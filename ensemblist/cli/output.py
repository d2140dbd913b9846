"""Results go to standard output; progress and remarks go to standard error."""

import msgspec
from rich.console import Console

_ENDLESS_WIDTH = 1_000_000


def _console(*, stderr: bool) -> Console:
    """A terminal's lines break between words. Those for a file or a pipe do not break."""
    # Markup stays off, because column names and labels are the user's text.
    console = Console(markup=False, emoji=False, highlight=False, stderr=stderr)
    if not console.is_terminal:
        console.width = _ENDLESS_WIDTH
    return console


results, remarks = _console(stderr=False), _console(stderr=True)


def print_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value)).decode())
