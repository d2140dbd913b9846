"""Results go to standard output; progress and remarks go to standard error."""

import msgspec
from rich.console import Console

# Markup stays off, because column names and labels are the user's text.
results = Console(markup=False, emoji=False, highlight=False)
remarks = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)


def print_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value)).decode())
