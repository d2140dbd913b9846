import shutil
import subprocess

import numpy as np
import pytest

from ensemblist_service.telemetry.counters import Counters
from tests.serving import app_client, scraped
from tests.versions import make_rows

BODY = {"rows": make_rows(n=3)}
CHAMPION = {"predictor": "binary", "version": "1", "model": "averaging"}


@pytest.fixture
def fresh(stocked):
    with app_client(stocked.path) as client:
        yield client


def test_percentiles_are_over_all_writers_and_within_half_a_bucket(tmp_path):
    seconds = np.random.default_rng(0).lognormal(np.log(3e-5), 1.0, 5000)
    writers = Counters(tmp_path), Counters(tmp_path)
    for idx, value in enumerate(np.sort(seconds)):
        writers[idx > 3000].observe(("a",), value, n_rows=2)
    series = Counters(tmp_path).totals()["a",]
    assert (series.count, series.n_rows) == (5000, 10_000)
    assert series.seconds == pytest.approx(seconds.sum())
    for share in (0.5, 0.95, 0.99):
        assert series.quantile(share) == pytest.approx(np.quantile(seconds, share), rel=0.075)


def test_there_is_room_for_any_number_of_series(tmp_path):
    counters = Counters(tmp_path)
    for idx in range(300):
        counters.observe((f"é{idx}",), 1e6, idx)
    rows = {key: series.n_rows for key, series in counters.totals().items()}
    assert rows == {(f"é{idx}",): idx for idx in range(300)}


def test_counters_that_cannot_be_stored_are_logged_and_raise_nothing(tmp_path, caplog):
    Counters(tmp_path / "gone").observe(("a",), 1.0)
    assert "not be counted" in caplog.text


def test_requests_rows_errors_and_latency_are_counted_by_model(fresh):
    for _ in range(4):
        fresh.post("/predict/binary", json=BODY)
    fresh.post("/predict/binary", json={"rows": [{}]})
    fresh.post("/predict/binary?model=linear", json=BODY)
    assert scraped(fresh, "requests_total", **CHAMPION, route="/predict/{name}", status="200") == 4
    assert scraped(fresh, "errors_total", **CHAMPION) == 1
    assert scraped(fresh, "rows_total", **CHAMPION) == 12
    assert scraped(fresh, "model_duration_seconds_bucket", **CHAMPION, le="50.0") == 4
    assert scraped(fresh, "validation_score", **CHAMPION, metric="log_loss") == 0.4
    entries = fresh.get("/compare/binary").json()["models"]
    live = {entry["model"]: entry["latency"]["live"] for entry in entries}
    assert [live[name]["count"] for name in ("averaging", "linear", "lightgbm")] == [4, 1, 0]
    assert 0 < live["averaging"]["p50_ms"] <= live["averaging"]["p99_ms"]


def test_no_caller_can_grow_the_labels(fresh):
    def series_after_calls_about(word):
        for path in (
            f"/predict/{word}",
            f"/predict/binary?model={word}",
            f"/predict/binary?version={len(word) + 10}",
            f"/compare/{word}",
            f"/compare/binary?models={word}",
            f"/models/{word}",
            f"/assets/swagger/{word}",
            f"/{word}",
        ):
            for method in ("GET", "POST", word.upper()):
                fresh.request(method, path, json=BODY)
        fresh.get("/metrics")
        return {line.rpartition(" ")[0] for line in fresh.get("/metrics").text.splitlines()}

    assert series_after_calls_about("one") == series_after_calls_about("another")


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs Prometheus's promtool")
def test_promtool_accepts_the_metrics(fresh):
    fresh.post("/predict/binary", json=BODY)
    text = fresh.get("/metrics").content
    checked = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
