"""A run's progress on standard error: a line for each result, under a spinner on a terminal."""

import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

import typer
from rich.padding import Padding
from rich.text import Text

from ensemblist.cli.output import remarks
from ensemblist.cli.stopping import exiting_on_sigterm
from ensemblist.errors import listed
from ensemblist_training.progress import Progress

if TYPE_CHECKING:
    from ensemblist_training.preparing.dataset import Dataset

_MOST_NAMES = 8


class ShownProgress(Progress):
    def __init__(self) -> None:
        super().__init__()
        # The command's budget covers the interpreter's start and the imports so far, but not what a
        # program did before it called the command.
        self.started -= min(time.process_time(), 1.0)
        self._status = remarks.status("Starting", refresh_per_second=4)
        self._entered = ExitStack()

    def __enter__(self) -> Self:
        self._entered.enter_context(exiting_on_sigterm())
        self._entered.enter_context(self._status)
        return self

    def __exit__(self, *_: object) -> None:
        self._entered.close()

    def read(self, dataset: "Dataset") -> None:
        target = dataset.schema.target
        classes = f" ({len(target.classes)} classes)" if target.task == "multiclass" else ""
        self.note(
            f"Predicting {target.name!r} from {len(dataset.rows):,} rows: {target.task}{classes}"
        )
        by_type = defaultdict(list)
        for column in dataset.summaries:
            if column.name != target.name:
                gaps = f" ({column.missing:,} missing)" if column.missing else ""
                by_type[column.type if column.used else "left out"].append(f"{column.name!r}{gaps}")
        for heading, names in by_type.items():
            remarks.print(Padding.indent(f"{heading}: {listed(names, _MOST_NAMES)}", 9))

    def note(self, text: str) -> None:
        remarks.print(f"{time.monotonic() - self.started:5.1f} s  {text}")

    def working_on(self, text: str) -> None:
        self._status.update(Text(f"{time.monotonic() - self.started:3.0f} s  {text}"))

    def keep_partial(self, names: list[str]) -> bool:
        self._status.stop()
        question = f"\nInterrupted. Publish what has finished ({', '.join(names)})?"
        return sys.stdin.isatty() and typer.confirm(question, default=True, err=True)
