"""A run's progress on standard error: a line for each result, under a spinner on a terminal."""

import sys
import time
from typing import TYPE_CHECKING, Self

import typer
from rich.text import Text

from ensemblist.cli.inspect import print_summary
from ensemblist.cli.output import remarks
from ensemblist_training.progress import Progress

if TYPE_CHECKING:
    from ensemblist_training.preparing.dataset import Dataset


class ShownProgress(Progress):
    def __init__(self) -> None:
        super().__init__()
        # The command's budget covers the interpreter's start and the imports so far.
        self.started -= time.process_time()
        self._status = remarks.status("Starting", refresh_per_second=4)

    def __enter__(self) -> Self:
        self._status.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._status.stop()

    def read(self, dataset: "Dataset") -> None:
        print_summary(dataset.summaries)
        target = dataset.schema.target
        classes = f" ({len(target.classes)} classes)" if target.task == "multiclass" else ""
        self.note(
            f"Predicting {target.name!r} from {len(dataset.rows):,} rows: {target.task}{classes}"
        )

    def note(self, text: str) -> None:
        remarks.print(f"{time.monotonic() - self.started:5.1f} s  {text}")

    def working_on(self, text: str) -> None:
        self._status.update(Text(f"{time.monotonic() - self.started:3.0f} s  {text}"))

    def keep_partial(self, names: list[str]) -> bool:
        self._status.stop()
        question = f"\nInterrupted. Publish what has finished ({', '.join(names)})?"
        return sys.stdin.isatty() and typer.confirm(question, default=True, err=True)
