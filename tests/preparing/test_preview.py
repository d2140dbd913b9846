import json

import numpy as np
import polars as pl
import pytest

from tests.commands import run_command


@pytest.fixture
def inspect(tmp_path, capsys):
    """Gives the columns in use and the notes, for a table in which `f` restates the target."""

    def run(n_rows, *options):
        x, y = np.random.default_rng(0).normal(size=(2, n_rows))
        pl.DataFrame({"x": x, "f": 1.8 * y + 32, "y": y}).write_csv(path := tmp_path / "t.csv")
        assert run_command("inspect", path, "--target", "y", "--json", *options) == 0
        shown = json.loads(capsys.readouterr().out)
        return [it["name"] for it in shown["columns"] if it["used"]], " ".join(shown["notes"])

    return run


def test_inspect_shows_the_leaks_that_training_leaves_out(inspect):
    used, notes = inspect(100)
    assert used == ["x"] and "restates the target" in notes
    assert inspect(100, "--use", "f") == (["x", "f"], "")


def test_inspect_describes_a_table_that_training_refuses(inspect):
    used, notes = inspect(5)
    assert used == ["x", "f"] and "Training would stop: The table has too few rows" in notes
