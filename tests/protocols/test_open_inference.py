import json

import numpy as np
import pytest
from msgspec.structs import replace

from ensemblist.registry.live import Trial
from ensemblist.registry.store import Registry
from tests.protocols.wire import DATATYPES, JSON_LENGTH, in_binary, tensors
from tests.serving import app_client, failure, scraped
from tests.versions import TASKS, make_rows, make_version, version_of, with_column

INFER = "/v2/models/binary/infer"
ROWS = make_rows(n=8)


def outputs(response):
    return {it["name"]: it["data"] for it in response.raise_for_status().json()["outputs"]}


def expected(http, rows, path="/predict/binary"):
    reply = http.post(path, json={"rows": rows}).raise_for_status().json()
    if "classes" not in reply:
        return {"predict": reply["predictions"]}
    return {"predict": reply["predictions"], "predict_proba": [*np.ravel(reply["probabilities"])]}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("n_rows", [1, 700])
def test_json_and_binary_tensors_get_the_answers_of_predict(http, task, n_rows):
    rows = make_rows(n=n_rows)
    rows[0]["city"] = None
    inputs, path = tensors(rows)[::-1], f"/v2/models/{task}/infer"
    answers = expected(http, rows, f"/predict/{task}")
    assert outputs(http.post(path, json={"inputs": inputs})) == answers
    assert outputs(http.post(path, **in_binary(inputs))) == answers


def test_one_tensor_can_hold_the_whole_table_flat_or_nested(http):
    nested = [list(row.values()) for row in ROWS]
    for data in (nested, [cell for row in nested for cell in row]):
        whole = {"name": "input-0", "datatype": "BYTES", "shape": [8, 4], "data": data}
        assert outputs(http.post(INFER, json={"inputs": [whole]})) == expected(http, ROWS)


def test_bare_nan_is_a_gap_but_stays_text_within_a_string(http):
    rows = [ROWS[0] | {"age": float("nan"), "city": 'a"NaN'}]
    reply = http.post(INFER, content=json.dumps({"id": "NaN", "inputs": tensors(rows)}))
    assert outputs(reply) == expected(http, [rows[0] | {"age": None}])
    assert reply.json()["id"] == "NaN"
    assert 'a"NaN' in json.loads(reply.json()["parameters"]["warnings"])[0]


def test_outputs_come_in_binary_unless_one_asks_otherwise(http):
    wanted = [{"name": "predict_proba", "parameters": {"binary_data": False}}, {"name": "predict"}]
    request = in_binary(tensors(ROWS), outputs=wanted, parameters={"binary_data_output": True})
    reply = http.post("/v2/models/multiclass/infer", **request)
    n_json, answers = int(reply.headers[JSON_LENGTH]), expected(http, ROWS, "/predict/multiclass")
    scores, labels = json.loads(reply.content[:n_json])["outputs"]
    assert (scores["shape"], scores["data"]) == ([8, 3], answers["predict_proba"])
    binary = b"".join(bytes([len(it), 0, 0, 0]) + it.encode() for it in answers["predict"])
    assert (labels["parameters"]["binary_data_size"], labels["datatype"]) == (len(binary), "BYTES")
    assert reply.content[n_json:] == binary


def test_the_path_picks_a_version_and_the_query_a_model(http):
    path = "/v2/models/binary/versions/2/infer?model=linear"
    reply = http.post(path, json={"inputs": tensors(ROWS)})
    assert (reply.json()["model_version"], reply.json()["parameters"]["model"]) == ("2", "linear")
    assert scraped(http, "rows_total", version="2", model="linear") == len(ROWS)
    assert outputs(reply) == expected(http, ROWS, "/predict/binary?version=2&model=linear")


def test_metadata_describes_what_infer_takes_and_gives(http):
    for task in TASKS:
        described = http.get(f"/v2/models/{task}").json()
        assert {it["name"]: it["datatype"] for it in described["inputs"]} == DATATYPES
        given = http.post(f"/v2/models/{task}/infer", json={"inputs": tensors(ROWS)}).json()
        for promised, output in zip(described["outputs"], given["outputs"], strict=True):
            assert (
                promised | {"shape": [8, *promised["shape"][1:]], "data": output["data"]} == output
            )
    assert http.get("/v2/models/binary/versions/2/ready").json()["ready"]
    assert failure(http.get("/v2/models/binary/versions/9/ready"))[0] == 404
    assert http.get("/v2").json()["extensions"] == ["binary_tensor_data"]


def test_only_the_probes_need_no_key(http):
    def status(path, method="GET"):
        return http.request(method, path, headers={"authorization": ""}).status_code

    assert {*map(status, ["/v2/health/live", "/v2/health/ready", "/ping", "/health"])} == {200}
    assert {status("/v2/models/binary"), status(INFER, "POST"), status("/invocations", "POST")} == {
        401
    }


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"shape": [7]}, 422, "but 8 values"),
        ({"shape": [4, 2]}, 422, "one tensor of shape"),
        ({"shape": [-1]}, 422, "shape"),
        ({"shape": [20_001]}, 413, "20000"),
        ({"shape": [1], "data": [1]}, 422, "one value for each row"),
        ({"data": [[1]] * 7 + [[1, 2]]}, 422, "Row 7"),
        ({"data": ["old"] * 8}, 422, "'old'"),
        ({"datatype": "BF16"}, 422, "FP64"),
        ({"name": "income"}, 422, "twice"),
        ({"name": "aeg"}, 422, "no column 'age'"),
        ({"parameters": {"binary_data_size": 64}}, 422, "but 0 follow"),
        ({"parameters": {"shared_memory_region": "a"}}, 422, "shared_memory_region"),
    ],
)
def test_a_bad_tensor_is_refused_with_the_reason(http, change, status, words):
    first, *others = tensors(ROWS)
    reply = http.post(INFER, json={"inputs": [first | change, *others]})
    assert failure(reply)[0] == status
    assert words in reply.json()["error"]


def test_binary_data_that_does_not_add_up_is_refused(http):
    body, headers = in_binary(tensors(ROWS)).values()
    city = ROWS[0]["city"].encode()
    for damaged in (
        body[:-1],
        body + b"\0",
        body.replace(b"\4\0\0\0" + city, b"\xff\xff\xff\xff" + city, 1),
        body.replace(city, b"\xff" * 4, 1),
        body.replace(b"FP64", b"FP32"),
    ):
        assert failure(http.post(INFER, content=damaged, headers=headers)) == (422, "invalid_body")
    for length in ("0", "-1", "x", "9" * 5000, str(len(body) + 1)):
        assert failure(http.post(INFER, content=body, headers={JSON_LENGTH: length}))[0] == 422


def test_none_is_a_level_where_training_saw_one(tmp_path):
    Registry(tmp_path).publish("binary", with_column(make_version(), 2, levels=["a", "b", "None"]))
    rows = [ROWS[0] | {"city": "None"}]
    with app_client(tmp_path) as http:
        answers = outputs(http.post(INFER, **in_binary(tensors(rows))))
        assert answers == expected(http, rows) != expected(http, [rows[0] | {"city": None}])


def test_a_canary_with_another_order_of_columns_gets_them_by_name(tmp_path):
    registry, live = Registry(tmp_path), make_version()
    age, income, *rest = live.manifest.schema.columns
    swapped = replace(live.manifest.schema, columns=[income, age, *rest])
    registry.publish("binary", live)
    registry.publish("binary", version_of(swapped, live.outputs))
    registry.set_trial("binary", "canary", Trial(version=2, share=1.0))
    whole = {"name": "x", "datatype": "BYTES", "shape": [1, 4], "data": [*ROWS[0].values()]}
    with app_client(tmp_path) as http:
        answers = outputs(http.post(INFER, json={"inputs": [whole]}))
        assert answers == expected(http, ROWS[:1], "/predict/binary?version=2")
