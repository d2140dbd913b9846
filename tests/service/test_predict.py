import gzip
import io
import json
import threading
import zlib

import polars as pl
import pytest
from numpy.testing import assert_allclose

from ensemblist_service.messages import ARROW, CSV
from tests.serving import app_client, failure
from tests.versions import TASKS, make_rows

ROWS = make_rows(n=8)


def bodies_of(rows):
    frame = pl.DataFrame(rows).select(reversed(list(rows[0])))
    as_json = json.dumps({"rows": rows}).encode()
    return {
        "rows": (as_json, {"content-type": "application/json; charset=utf-8"}),
        "untyped": (as_json, {"content-type": "application/x-www-form-urlencoded"}),
        "marked": (b"\xef\xbb\xbf" + as_json, {}),
        "lists": (json.dumps({"columns": frame.columns, "data": frame.rows()}), {}),
        "csv": (frame.write_csv(), {"content-type": CSV}),
        "arrow": (frame.write_ipc_stream(None).getvalue(), {"content-type": ARROW}),
        "gzip": (gzip.compress(as_json), {"content-encoding": "gzip"}),
        "deflate": (zlib.compress(as_json), {"content-encoding": "deflate"}),
    }


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("n_rows", [1, 500])
def test_every_kind_of_body_gets_the_answers_of_python(http, stocked, task, n_rows):
    rows, model = make_rows(task, n_rows), stocked.load(task).model()
    for body, headers in bodies_of(rows).values():
        reply = http.post(f"/predict/{task}", content=body, headers=headers).json()
        assert (reply["predictor"], reply["version"], reply["model"]) == (task, 1, "averaging")
        assert reply["predictions"] == model.predict(rows).tolist()
        if model.classes:
            assert reply["probabilities"] == model.predict_proba(rows).tolist()


@pytest.mark.parametrize(
    ("task", "extra"),
    [
        ("regression", set()),
        ("multiclass", {"classes", "probabilities"}),
        ("binary", {"classes", "probabilities", "positive_class", "threshold"}),
    ],
)
def test_a_reply_has_the_fields_of_its_task(http, task, extra):
    reply = http.post(f"/predict/{task}", json={"rows": ROWS}).json()
    always = {"predictor", "version", "model", "predictions", "warnings", "latency_ms"}
    assert set(reply) == always | extra


def test_the_query_picks_another_version_and_model(http, stocked):
    reply = http.post("/predict/binary?version=2&model=linear", json={"rows": ROWS}).json()
    assert (reply["version"], reply["model"]) == (2, "linear")
    expected = stocked.load("binary", 2).model("linear").predict_proba(ROWS)
    assert reply["probabilities"] == expected.tolist()


@pytest.mark.parametrize(("kind", "read"), [(CSV, pl.read_csv), (ARROW, pl.read_ipc_stream)])
def test_a_table_comes_back_on_request(http, stocked, kind, read):
    rows = [*ROWS, ROWS[0] | {"city": "Lima"}]
    reply = http.post("/predict/multiclass", json={"rows": rows}, headers={"accept": kind})
    frame, model = read(io.BytesIO(reply.content)), stocked.load("multiclass").model()
    assert reply.headers["content-type"].startswith(kind)
    assert reply.headers["x-ensemblist-version"] == "1"
    assert "city" in json.loads(reply.headers["x-ensemblist-warnings"])[0]
    assert frame["prediction"].to_list() == model.predict(rows).tolist()
    assert_allclose(frame["probability_plus"], model.predict_proba(rows)[:, 1], rtol=1e-12)


def test_an_unseen_category_warns_and_extra_keys_are_ignored(http):
    row = ROWS[0] | {"city": "Lima", "trace": {"tags": ["a"]}}
    (warning,) = http.post("/predict/binary", json={"rows": [row]}).json()["warnings"]
    assert "city" in warning


@pytest.mark.parametrize("kind", ["rows", "lists"])
def test_a_body_that_is_read_in_blocks_is_treated_as_one(http, stocked, kind):
    def post(rows, route="predict"):
        return http.post(f"/{route}/binary", content=bodies_of(rows)[kind][0]).json()

    rows = make_rows(n=20_000)
    rows[0]["city"], rows[-1]["city"] = "Lima", "Quito"
    reply = post(rows)
    assert reply["probabilities"] == stocked.load("binary").model().predict_proba(rows).tolist()
    assert len(reply["warnings"]) == 1
    assert post(rows, "compare")["models"][0]["predictions"] == reply["predictions"]
    rows[-1]["income"] = 1e300
    assert post(rows)["error"].startswith("Row 19999, column 'income'")


def one_row(**changes):
    return json.dumps({"rows": [ROWS[0] | changes]})


@pytest.mark.parametrize(
    ("path", "body", "status", "said"),
    [
        ("binar", one_row(), 404, "Did you mean 'binary'"),
        ("binary?model=liner", one_row(), 404, "Did you mean 'linear'"),
        ("binary?version=9", one_row(), 404, "9"),
        ("binary?version=two", one_row(), 422, "version"),
        ("binary?version=" + "9" * 30, one_row(), 422, "version"),
        ("binary", one_row(age="old"), 422, "Row 0, column 'age'"),
        ("binary", one_row(age=[1]), 422, "'age'"),
        ("binary", one_row(age=float("inf")), 422, "not JSON"),
        ("binary", one_row(age=7).replace("7", "1e999", 1), 422, "out of range"),
        ("binary", '{"rows": [{"age": 1}]}', 422, "income"),
        ("binary", '{"rows": [', 422, "not JSON"),
        ("binary", b'{"rows": [{"\xff": 1}]}', 422, "not JSON"),
        ("binary", "", 422, "not JSON"),
        ("binary", "[1]", 422, '{"rows"'),
        ("binary", "{}", 422, "exactly one form"),
        ("binary", '{"rows": []}', 422, "no rows"),
        ("binary", '{"columns": ["age"], "data": [[1, 2]]}', 422, ""),
        pytest.param("binary", '{"x":' + "[" * 1_000_000, 422, "nested", id="nested"),
    ],
)
def test_bad_input_is_told_what_is_wrong(http, path, body, status, said):
    reply = http.post(f"/predict/{path}", content=body)
    assert failure(reply)[0] == status
    assert said in reply.json()["error"]


@pytest.mark.parametrize("kind", [CSV, ARROW])
@pytest.mark.parametrize("body", [b"", b"\xff\x00\x01", b'age,"\n'])
def test_a_damaged_table_is_refused(http, kind, body):
    reply = http.post("/predict/binary", content=body, headers={"content-type": kind})
    assert failure(reply)[0] == 422


def test_cheap_work_stays_on_the_event_loop_and_the_rest_goes_to_the_pool(stocked, monkeypatch):
    with app_client(stocked.path) as http:
        model = http.app.service.shelf.serving("binary").live.model
        answer, threads, observed = model.answer, [], []
        monkeypatch.setattr(
            model, "answer", lambda rows: threads.append(threading.current_thread()) or answer(rows)
        )
        http.app.service.observers.append(lambda prediction: observed.append(prediction.matrix))
        for n_rows in (1, 100):
            http.post("/predict/binary", json={"rows": make_rows(n=n_rows)})
    assert [thread.name.startswith("pool") for thread in threads] == [False, True]
    assert list(map(len, observed)) == [1, 100]


@pytest.mark.parametrize(
    ("path", "meant"), [("/predict/binary?modle=a", "model"), ("/compare/binary?model=a", "models")]
)
def test_a_misspelt_parameter_is_refused_and_an_unrelated_one_is_not(http, path, meant):
    refused = http.post(path, json={"rows": ROWS})
    assert refused.status_code == 422 and f"Did you mean {meant!r}" in refused.json()["error"]
    assert http.post(path.partition("?")[0] + "?trace=1", json={"rows": ROWS}).status_code == 200
