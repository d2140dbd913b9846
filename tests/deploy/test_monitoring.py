import json
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from ensemblist.registry.store import Registry
from tests.serving import running_server, wait_for
from tests.versions import make_rows, make_version, with_reference

DEPLOY = Path(__file__).parents[2] / "deploy"

pytestmark = pytest.mark.skipif(
    not (shutil.which("prometheus") and shutil.which("promtool")), reason="needs Prometheus"
)


def promtool(*arguments, text=None):
    done = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def prometheus_of(server, folder):
    """Yields a function from a query to its values."""
    job = {
        "job_name": "ensemblist",
        "scrape_interval": "1s",
        "authorization": {"credentials": "secret"},
        "static_configs": [{"targets": [server.url.removeprefix("http://")]}],
    }
    (folder / "config.json").write_text(json.dumps({"scrape_configs": [job]}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    flags = ["--config.file=config.json", "--storage.tsdb.path=data", "--log.level=error"]
    process = subprocess.Popen(
        ["prometheus", *flags, f"--web.listen-address={address}"], cwd=folder
    )

    def query(expression):
        with suppress(httpx.ConnectError):
            reply = httpx.get(f"http://{address}/api/v1/query", params={"query": expression})
            if reply.status_code != 503:
                results = reply.raise_for_status().json()["data"]["result"]
                return [float(it["value"][1]) for it in results if it["value"][1] != "NaN"]
        return []

    try:
        yield query
    finally:
        process.terminate()
        process.wait()


def test_the_rules_fire_on_trouble_and_not_otherwise():
    promtool("check", "config", DEPLOY / "prometheus/prometheus.yml")
    promtool("test", "rules", Path(__file__).with_name("alerts_test.yml"))


def test_prometheus_sums_two_workers_and_has_data_for_every_panel(tmp_path):
    registry = Registry(tmp_path / "models")
    registry.publish("churn", with_reference(make_version(), make_rows(n=500)))
    with (
        running_server(registry.path, workers=2, api_key="secret") as server,
        prometheus_of(server, tmp_path) as query,
    ):
        server.http.headers["connection"] = "close"
        # A rate needs two scrapes with traffic between them.
        for n_rows in (400, 800):
            for _ in range(20):
                server.http.post("/predict/churn", json={"rows": make_rows()}).raise_for_status()
            server.http.post("/predict/churn", json={})
            wait_for(lambda total=n_rows: query("sum(ensemblist_rows_total)") == [total])
        wait_for(lambda: query("ensemblist_drift_rows") == [800])

        for panel in json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]:
            for target in panel["targets"]:
                filled = target["expr"].replace("$predictor", ".+")
                assert query(filled.replace("$__rate_interval", "5m")), target["expr"]

        metrics = server.http.get("/metrics").text
        promtool("check", "metrics", text=metrics)
        alerts = (DEPLOY / "prometheus/alerts.yml").read_text()
        for name in re.findall(r"ensemblist_\w+", alerts):
            assert re.search(rf"\b{name}\b", metrics), name
