"""What a run tells its caller as it goes. This one is silent; the command line's is not."""

import time


class Progress:
    def __init__(self) -> None:
        self.started = time.monotonic()
        """When the budget began."""

    def note(self, text: str) -> None:
        """Something was read, decided or finished."""

    def working_on(self, text: str) -> None:
        """What is under way now."""

    def keep_partial(self, names: list[str]) -> bool:
        """After Ctrl-C: whether to publish the models that had finished."""
        return False
