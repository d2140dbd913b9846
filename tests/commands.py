import pytest

from ensemblist.cli.root import main


def run_command(*arguments):
    """Runs `ensemblist` in this process. Gives its exit status, or its error's message."""
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code
