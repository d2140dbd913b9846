"""The service for tests: as a real process, or in this one."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from ensemblist_service.settings import Settings

PATIENCE_SECONDS = 180


def wait_for(condition, seconds=PATIENCE_SECONDS):
    """Poll until `condition()` is true, and return it."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.05)
    return result


@dataclass
class Server:
    process: subprocess.Popen
    log_path: Path
    url: str = ""
    http: httpx.Client | None = None
    """Knows the address, and the key if there is one."""

    def log(self):
        """The JSON lines so far."""
        lines = self.log_path.read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]

    def is_answering(self):
        try:
            return httpx.get(f"{self.url}/health/live", timeout=1).is_success
        except httpx.TransportError:
            return False

    def worker_pids(self):
        """Each worker that has finished starting, dead ones included, oldest first."""
        return [line["pid"] for line in self.log() if line["message"] == "Worker started"]


@contextmanager
def running_server(registry, *, workers=1, launcher=("-m", "ensemblist"), **settings):
    """Run `ensemblist serve` on a free port, until every worker answers. Keywords are settings."""
    variables = {f"ENSEMBLIST_{name.upper()}": str(value) for name, value in settings.items()}
    command = [sys.executable, *launcher, "serve", "--registry", registry, "--port", "0"]
    with tempfile.TemporaryDirectory() as folder:
        log_path = Path(folder, "log")
        with log_path.open("w") as log:
            process = subprocess.Popen(
                [*command, "--workers", str(workers)], stderr=log, env=os.environ | variables
            )
        server = Server(process, log_path)
        try:
            wait_for(lambda: process.poll() is not None or len(server.worker_pids()) >= workers)
            assert process.poll() is None, log_path.read_text()
            server.url = next(line["url"] for line in server.log() if "url" in line)
            wait_for(server.is_answering)
            with httpx.Client(
                base_url=server.url, headers=_key_header(settings), timeout=PATIENCE_SECONDS
            ) as server.http:
                yield server
        finally:
            process.terminate()
            process.wait(PATIENCE_SECONDS)


@contextmanager
def app_client(registry, **settings):
    """An httpx client of the app in this process; `client.app.service` is its state."""
    # Imported here, since callers of `running_server` need neither.
    from starlette.testclient import TestClient

    from ensemblist_service.app import create_app

    with tempfile.TemporaryDirectory() as counters:
        app = create_app(Settings(registry=registry, **settings), Path(counters))
        with TestClient(app, headers=_key_header(settings)) as client:
            yield client


def _key_header(settings):
    return {"authorization": f"Bearer {settings['api_key']}"} if "api_key" in settings else {}


def failure(response):
    """The status and the code of a reply, which must have the shape of every failure."""
    assert response.headers["content-type"] == "application/json"
    assert set(response.json()) == {"error", "code"}
    return response.status_code, response.json()["code"]


def scraped(client, name, **labels):
    """The sum of the samples of `ensemblist_<name>` that have these labels."""
    return sum(
        sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
        if sample.name == f"ensemblist_{name}" and labels.items() <= sample.labels.items()
    )
