import msgspec
import pytest

from ensemblist.graph.node import InvalidStepError
from ensemblist.registry.consistency import check_manifest
from ensemblist.registry.store import Registry
from ensemblist_service.drift.window import PART_ROWS, WINDOW_ROWS
from tests.comparing.handmade import assembled, draw_rows
from tests.serving import app_client, failure, running_server, scraped, wait_for
from tests.versions import TASKS, make_rows, make_version, with_reference


@pytest.fixture
def registry(tmp_path):
    registry = Registry(tmp_path)
    registry.publish("churn", with_reference(make_version(), make_rows(n=1000)))
    return registry


def send(http, n, query="", **changes):
    rows = [row | changes for row in make_rows(n=n, seed=1)]
    http.post(f"/predict/churn{query}", json={"rows": rows}).raise_for_status()


def report(http, name="churn"):
    return http.get(f"/drift/{name}").raise_for_status().json()


def test_it_waits_for_rows_then_names_the_columns_that_moved(registry):
    with app_client(registry.path) as http:
        assert (report(http)["status"], report(http)["n_rows"]) == ("too_few_rows", 0)
        send(http, 20, income=1e6)
        assert (report(http)["status"], report(http)["n_rows"]) == ("too_few_rows", 20)
        send(http, 980)
        assert report(http)["status"] == "ok"
        assert scraped(http, "drift_detected") == 0
        send(http, 1000, age=None, city="Quito")
        age, _, city, _ = columns = report(http)["columns"]
        assert [column["drifted"] for column in columns] == [True, False, True, False]
        assert age["missing"] == pytest.approx(4 / 7, abs=0.01)
        assert city["unseen"] == scraped(http, "drift_unseen_ratio", column="city") == 0.5
        assert scraped(http, "drift_detected", predictor="churn") == 1
        assert "Quito" not in http.get("/drift/churn").text + http.get("/metrics").text


def test_old_rows_are_forgotten(registry):
    with app_client(registry.path) as http:
        send(http, 2 * WINDOW_ROWS, income=1e6)
        assert report(http)["status"] == "drift"
        for _ in range(6):
            send(http, 1001)
            assert WINDOW_ROWS <= report(http)["n_rows"] < WINDOW_ROWS + 2 * PART_ROWS
        assert report(http)["status"] == "ok"


def test_only_the_live_version_counts_and_only_the_live_models_answers(registry):
    registry.publish("churn", with_reference(make_version(seed=1), make_rows(n=1000)))
    with app_client(registry.path) as http:
        send(http, 300, "?version=2")
        send(http, 400, "?model=linear")
        assert (report(http)["n_rows"], report(http)["predictions"]["score"]) == (400, None)
        registry.publish("churn", with_reference(make_version(), make_rows(n=500)), promote=True)
        http.app.service.shelf.refresh()
        send(http, 7)
        assert (report(http)["version"], report(http)["n_rows"]) == (3, 7)


def test_every_worker_reports_the_rows_of_all(registry):
    with running_server(registry.path, workers=2) as server:
        server.http.headers["connection"] = "close"
        for _ in range(60):
            send(server.http, 5, income=1e6)
        wait_for(lambda: report(server.http)["n_rows"] == 300)
        assert {report(server.http)["n_rows"] for _ in range(20)} == {300}
        assert scraped(server.http, "drift_column_detected", column="income") == 1


@pytest.mark.parametrize("task", TASKS)
def test_an_assembled_version_notices_when_its_predictions_move(task, tmp_path):
    version = Registry(tmp_path).publish("made", assembled(task))
    names = [column.name for column in version.manifest.schema.columns]
    matrix = draw_rows(task, seed=5).matrix
    with app_client(tmp_path) as http:
        http.post("/predict/made", json={"columns": names, "data": matrix.tolist()})
        assert report(http, "made")["status"] == "ok"
        http.post("/predict/made", json={"columns": names, "data": [matrix.max(0).tolist()] * 3000})
        assert report(http, "made")["predictions"]["drifted"]


def test_a_version_without_a_reference_predicts_and_says_so(tmp_path):
    Registry(tmp_path).publish("churn", make_version())
    with app_client(tmp_path) as http:
        send(http, 1)
        assert failure(http.get("/drift/churn")) == (404, "no_drift_reference")
        assert scraped(http, "rows_total") == 1


def test_a_stored_reference_must_cover_the_schema():
    manifest = with_reference(make_version(), make_rows()).manifest
    short = msgspec.structs.replace(manifest.drift_reference, columns=[])
    with pytest.raises(InvalidStepError, match="drift reference"):
        check_manifest(msgspec.structs.replace(manifest, drift_reference=short))
