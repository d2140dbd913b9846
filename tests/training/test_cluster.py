"""Against a real scheduler and two worker processes."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import polars as pl
import pytest

import ensemblist
from ensemblist_training.progress import Progress
from tests.commands import run_command
from tests.serving import wait_for
from tests.training.made_up import made_up_table

distributed = pytest.importorskip("distributed")


@contextmanager
def dask(*arguments):
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def cluster(tmp_path):
    file = tmp_path / "scheduler.json"
    with ExitStack() as stack:
        stack.enter_context(dask("scheduler", "--port", "0", "--scheduler-file", file))
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        worker = ("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path)
        workers = [stack.enter_context(dask(*worker)) for _ in range(2)]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_a_run_that_loses_a_worker_is_whole_and_predicts_as_a_local_one(cluster, tmp_path):
    address, workers = cluster

    class KillsAWorker(Progress):
        def note(self, text):
            if text.startswith("linear"):
                workers[0].kill()

    table, models = made_up_table("binary"), ["linear", "lightgbm", "random_forest", "stacking"]
    options = {"name": "toy", "registry": tmp_path, "models": models, "budget": 600}
    remote = ensemblist.train(table, "y", cluster=address, progress=KillsAWorker(), **options)
    local = ensemblist.train(table, "y", **options)
    assert workers[0].poll() is not None
    for name in models:
        expected = local.model(name).predict_proba(table)
        assert remote.model(name).predict_proba(table) == pytest.approx(expected)

    table.write_csv(tmp_path / "rows.csv")
    predict = ["predict", "toy", str(tmp_path / "rows.csv"), "--registry", str(tmp_path)]
    for output, where in (("here.csv", []), ("there.csv", ["--cluster", address])):
        assert run_command(*predict, "-o", tmp_path / output, *where) == 0
    assert pl.read_csv(tmp_path / "there.csv").equals(pl.read_csv(tmp_path / "here.csv"))
