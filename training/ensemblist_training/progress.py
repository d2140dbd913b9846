"""What a run tells its caller as it goes. This one is silent; the command line's is not."""

import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ensemblist_training.preparing.dataset import Dataset


class Progress:
    def __init__(self) -> None:
        self.started = time.monotonic()
        """When the budget began."""

    def read(self, dataset: "Dataset") -> None:
        """The table has been read and screened."""

    def note(self, text: str) -> None:
        """A model has finished."""

    def working_on(self, text: str) -> None:
        """What is under way now."""

    def keep_partial(self, names: list[str]) -> bool:
        """After Ctrl-C: whether to publish the models that had finished."""
        return False
