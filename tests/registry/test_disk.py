import os
import subprocess
import sys
from pathlib import Path

import pytest

from ensemblist.registry.store import Registry


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_or_a_full_disk_at_any_point_loses_nothing(store, tmp_path):
    command = [sys.executable, "-m", "tests.registry.interrupt", store.path, tmp_path / "out"]
    subprocess.run(command, check=True, timeout=600, cwd=Path(__file__).parents[2])
    outcomes = {}
    for copy in map(Registry, (tmp_path / "out").glob("*-*")):
        for predictor in copy.predictors():
            for number in {*copy.versions(predictor), copy.live(predictor).version}:
                copy.load_verified(predictor, number)
        state = (len(copy.predictors()), copy.live("churn").version, *copy.versions("churn"))
        outcomes.setdefault(copy.path.name.rpartition("-")[0], set()).add(state)
        # The next change finds the lock free, and clears what was left.
        copy.promote("churn", 3)
        assert {path.name for path in copy.path.iterdir()} <= {".lock", "churn", "other"}
    before = (1, 1, 1, 2, 3)
    after = {
        "first": (2, 1, 1, 2, 3),
        "publish": (1, 1, 1, 2, 3, 4),
        "promote": (1, 2, 1, 2, 3),
        "prune": (1, 1, 1, 3),
    }
    assert outcomes == {
        f"{fault}-{change}": {before, state}
        for fault in ("kill", "fill_disk")
        for change, state in after.items()
    }
