import pytest

from ensemblist.registry.live import Trial
from ensemblist.registry.store import Registry
from tests.serving import app_client, failure, scraped, wait_for
from tests.versions import FAMILIES, TASKS, make_rows, make_version

ROWS = make_rows(n=30)


@pytest.fixture
def two_versions(tmp_path):
    registry = Registry(tmp_path)
    for seed in (0, 1):
        registry.publish("churn", make_version(seed=seed))
    return registry


def test_the_leaderboard_needs_no_rows(http):
    reply = http.get("/compare/binary").json()
    assert (reply["predictor"], reply["champion"]) == ("binary", "averaging")
    assert {entry["model"]: entry["family"] for entry in reply["models"]} == FAMILIES
    assert not any("predictions" in entry for entry in reply["models"])


@pytest.mark.parametrize("task", TASKS)
def test_compare_gives_each_models_own_answers(http, task):
    for entry in http.post(f"/compare/{task}", json={"rows": ROWS}).json()["models"]:
        alone = http.post(f"/predict/{task}?model={entry['model']}", json={"rows": ROWS}).json()
        assert entry["predictions"] == alone["predictions"]
        assert "metrics" not in entry


def test_compare_scores_versions_on_rows_with_the_target(http, stocked):
    rows = make_rows(n=30, with_target=True)
    body = {"columns": list(rows[0]), "data": [list(row.values()) for row in rows]}
    entries = http.post("/compare/binary?versions=2,1&models=linear", json=body).json()["models"]
    assert [(entry["version"], entry["model"]) for entry in entries] == [
        (1, "linear"),
        (2, "linear"),
    ]
    for entry in entries:
        predicted = stocked.load("binary", entry["version"]).model("linear").predict(rows)
        right = predicted == [row["churned"] for row in rows]
        assert entry["metrics"]["accuracy"] == pytest.approx(right.mean())


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("nothing", {"rows": ROWS}, 404),
        ("binary?versions=7", {"rows": ROWS}, 404),
        ("binary?models=oracle", {"rows": ROWS}, 404),
        ("binary?versions=1,2,3,4,5,6,7,8,9", {"rows": ROWS}, 413),
        ("binary", {"columns": list(ROWS[0]), "data": [[1]]}, 422),
    ],
)
def test_compare_refuses_what_it_cannot_do(http, path, body, status):
    assert failure(http.post(f"/compare/{path}", json=body))[0] == status


def test_each_predictors_example_works(http):
    predictors = http.get("/models").json()["predictors"]
    assert {it["name"]: it["versions"] for it in predictors} == {
        "binary": [1, 2],
        "multiclass": [1],
        "regression": [1],
    }
    for name in TASKS:
        example = http.get(f"/models/{name}").json()["example"]
        assert http.post(f"/predict/{name}", json=example).json()["warnings"] == []


def test_an_empty_registry_is_live_but_not_ready_until_it_is_filled(tmp_path):
    with app_client(tmp_path) as http:
        assert http.get("/health/live").status_code == 200
        assert failure(http.get("/health/ready")) == (503, "not_ready")
        assert http.get("/openapi.json").status_code == 200
        Registry(tmp_path).publish("churn", make_version())
        wait_for(lambda: http.get("/health/ready").is_success)


def test_a_broken_version_shows_while_the_old_one_serves(two_versions):
    two_versions.promote("churn", 2)
    (two_versions.folder("churn", 2) / "manifest.json").write_text("{")
    with app_client(two_versions.path) as http:
        assert http.post("/predict/churn", json={"rows": ROWS}).json()["version"] == 1
        assert failure(http.post("/predict/churn?version=2", json={"rows": ROWS}))[0] == 503
        assert {it["version"] for it in http.get("/models").json()["failures"]} == {2}
        assert scraped(http, "load_failed", predictor="churn", version="2") == 1


def test_a_canary_keeps_each_caller_on_one_side(two_versions):
    two_versions.set_trial("churn", "canary", Trial(version=2, share=0.5))
    expected = {n: two_versions.load("churn", n).model().predict_proba(ROWS) for n in (1, 2)}
    with app_client(two_versions.path) as http:

        def side(caller, query=""):
            headers = {"x-caller-key": str(caller)}
            reply = http.post(f"/predict/churn{query}", json={"rows": ROWS}, headers=headers).json()
            assert reply["probabilities"] == expected[reply["version"]].tolist()
            return reply["version"]

        sides = [side(caller) for caller in range(20)]
        assert set(sides) == {1, 2}
        assert [side(caller) for caller in range(20)] == sides
        assert side(sides.index(2), "?version=1") == 1
        assert scraped(http, "rows_total", version="2") == 2 * sides.count(2) * len(ROWS)


def test_a_shadow_reports_its_agreement_and_never_answers(two_versions):
    two_versions.set_trial("churn", "shadow", Trial(version=2, share=1))
    live, shadow = (two_versions.load("churn", n).model().predict(ROWS) for n in (1, 2))
    with app_client(two_versions.path) as http:
        assert http.post("/predict/churn", json={"rows": ROWS}).json()["version"] == 1
        wait_for(lambda: scraped(http, "shadow_rows_total", version="2"))
        scored = http.get("/models/churn").json()["shadow"]["scored"]
    assert (scored["rows"], scored["latency"]["count"]) == (len(ROWS), 1)
    assert scored["agreement"] == pytest.approx((live == shadow).mean())
