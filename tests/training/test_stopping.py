import os
import subprocess
import sys

import psutil
import pytest

from tests.training.made_up import made_up_table

# The first model ends at once, and the second would take far longer than the test.
CONFIG = """
target = "y"
budget = 3000

[models.linear]

[models.random_forest]
settings = { n_estimators = 100_000 }
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(("stop", "status"), [("terminate", 143), ("kill", -9)])
def test_a_stopped_run_leaves_no_worker_no_copy_of_the_table_and_no_version(stop, status, tmp_path):
    made_up_table("binary").write_csv(tmp_path / "toy.csv")
    (tmp_path / "config.toml").write_text(CONFIG)
    command = [sys.executable, "-m", "ensemblist", "train", "toy.csv", "--config", "config.toml"]
    environment = os.environ | {"TMPDIR": str(tmp_path), "ENSEMBLIST_REGISTRY": "models"}
    with psutil.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE) as run:
        assert any(b"linear:" in line for line in run.stderr)
        workers = run.children()
        getattr(run, stop)()
        try:
            # Every worker holds standard error open for as long as it lives.
            run.communicate(timeout=60)
        finally:
            for worker in filter(psutil.Process.is_running, workers):
                worker.kill()
    assert run.returncode == status
    assert not [*tmp_path.glob("ensemblist-*"), *tmp_path.glob("models")]
