import pytest
from msgspec.structs import replace

from ensemblist.registry.store import Registry
from ensemblist.version import Version
from tests.serving import app_client
from tests.versions import make_rows, make_version


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    store, version = Registry(tmp_path_factory.mktemp("registry")), make_version("multiclass")
    store.publish("plans", version)
    slow = [replace(record, one_row_us=1e6) for record in version.manifest.models]
    store.publish("slow", Version(replace(version.manifest, models=slow), version.outputs))
    with app_client(store.path) as client:
        yield client


def test_the_reply_explains_the_predicted_class_by_column(client):
    body = {"rows": make_rows("multiclass", 4)}
    reply = client.post("/explain/plans", json=body).json()
    predicted = client.post("/predict/plans", json=body).json()
    assert (reply["model"], reply["method"], reply["unit"]) == (
        "averaging",
        "sampling",
        "probability",
    )
    assert [row["class"] for row in reply["explanations"]] == predicted["predictions"]
    for row, chances in zip(reply["explanations"], predicted["probabilities"], strict=True):
        assert list(row["contributions"]) == list(body["rows"][0])
        assert row["base"] + sum(row["contributions"].values()) == pytest.approx(max(chances))


def test_more_rows_than_a_model_can_explain_in_time_are_refused(client):
    body = {"rows": make_rows("multiclass", 50)}
    refused = client.post("/explain/slow", json=body)
    assert (refused.status_code, refused.json()["code"]) == (413, "too_many_rows")
    assert client.post("/explain/slow?model=lightgbm", json=body).status_code == 200


def test_a_bad_cell_is_named(client):
    refused = client.post("/explain/plans", json={"rows": [make_rows()[0] | {"age": "old"}]})
    assert refused.status_code == 422
    assert "'age'" in refused.json()["error"]
