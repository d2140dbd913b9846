import gzip
import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ensemblist.errors import LimitError
from ensemblist_service.predicting.rows import check_size
from ensemblist_service.telemetry.logs import JsonFormatter
from tests.serving import PATIENCE_SECONDS, app_client, failure, wait_for
from tests.versions import make_rows

BODY = {"rows": make_rows(n=1)}
BOTH_WAYS_IN = ["/predict/binary", "/compare/binary"]
LIMIT = 100_000


@pytest.fixture(scope="module")
def guarded(stocked):
    with app_client(stocked.path, api_key="sesame", max_body_bytes=LIMIT, max_rows=3) as client:
        yield client


def padded(n_bytes):
    return json.dumps(BODY).encode().ljust(n_bytes)


@pytest.mark.parametrize("given", ["", "Bearer", "Bearer sesam", "Basic sesame", b"Bearer \xff"])
def test_every_route_with_data_needs_the_key(guarded, given):
    headers = {"authorization": given}
    replies = [guarded.post(path, json=BODY, headers=headers) for path in BOTH_WAYS_IN]
    paths = ("/models", "/metrics", "/openapi.json", "/compare/binary", "/nowhere")
    replies += [guarded.get(path, headers=headers) for path in paths]
    assert {failure(reply) for reply in replies} == {(401, "unauthorized")}


@pytest.mark.parametrize(
    "path", ["/health/live", "/health/ready", "/docs", "/assets/swagger/swagger-ui.css"]
)
def test_probes_and_shells_need_no_key(guarded, path):
    reply = guarded.get(path, headers={"authorization": ""})
    assert reply.status_code == 200
    assert "multiclass" not in reply.text


@pytest.mark.parametrize("path", BOTH_WAYS_IN)
@pytest.mark.parametrize(
    ("pack", "headers"),
    [(bytes, {}), (lambda body: iter([body]), {}), (gzip.compress, {"content-encoding": "gzip"})],
    ids=["plain", "chunked", "gzip"],
)
def test_one_byte_over_the_limit_is_refused(guarded, path, pack, headers):
    assert guarded.post(path, content=pack(padded(LIMIT)), headers=headers).status_code == 200
    reply = guarded.post(path, content=pack(padded(LIMIT + 1)), headers=headers)
    assert failure(reply) == (413, "too_large")
    assert str(LIMIT) in reply.json()["error"]


@pytest.mark.parametrize("path", BOTH_WAYS_IN)
def test_one_row_over_the_limit_is_refused(guarded, path):
    assert guarded.post(path, json={"rows": make_rows(n=3)}).status_code == 200
    assert failure(guarded.post(path, json={"rows": make_rows(n=4)})) == (413, "too_many_rows")


def test_the_row_limit_falls_as_the_answer_widens(stocked):
    models = list(stocked.load("multiclass").models.values())
    check_size(100_000, 100_000, models)
    with pytest.raises(LimitError, match="the limit is"):
        check_size(100_000, 100_000, models * 10)


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (b"plain", {"content-encoding": "gzip"}, 422),
        (gzip.compress(padded(0))[:-4], {"content-encoding": "gzip"}, 422),
        (padded(0), {"content-encoding": "br"}, 415),
        (padded(0), {"content-type": "application/xml"}, 415),
    ],
    ids=["not gzip", "cut short", "brotli", "xml"],
)
def test_a_body_that_cannot_be_read_is_refused(http, body, headers, status):
    assert failure(http.post("/predict/binary", content=body, headers=headers))[0] == status


def test_the_frameworks_own_failures_have_our_shape(http):
    assert failure(http.get("/nowhere")) == (404, "unknown_route")
    assert failure(http.get("/assets/swagger/nothing.js")) == (404, "unknown_route")
    assert failure(http.get("/compare/binary?versions=x")) == (422, "invalid_query")
    reply = http.get("/predict/binary")
    assert failure(reply) == (405, "method_not_allowed")
    assert reply.headers["allow"] == "POST"


@pytest.mark.parametrize("path", ["/predict/binary", "/nowhere"])
def test_a_plain_request_id_is_echoed_and_any_other_replaced(http, path):
    def echo(given):
        return http.post(path, json=BODY, headers={"x-request-id": given}).headers["x-request-id"]

    assert echo("order-17") == "order-17"
    assert len({echo("<b>"), echo("<b>"), echo("x" * 200), "<b>", "x" * 200}) == 5


def test_logs_carry_the_request_id_and_no_cell(stocked, caplog, monkeypatch):
    cell = "private"

    def fail(_):
        raise ValueError(cell)

    caplog.set_level(logging.INFO, "ensemblist_service")
    with app_client(stocked.path, access_log=True) as http:
        replies = [
            http.post("/predict/binary", json={"rows": [BODY["rows"][0] | {column: cell}]})
            for column in ("city", "age")
        ]
        monkeypatch.setattr(http.app.service.shelf.serving("binary").live.model, "answer", fail)
        replies.append(http.post("/predict/binary", json=BODY))
    assert failure(replies[-1]) == (500, "internal_error")
    text = "\n".join(map(JsonFormatter().format, caplog.records))
    lines = [json.loads(line) for line in text.splitlines()]
    logged = {line["request_id"]: line["status"] for line in lines if "status" in line}
    assert logged == {reply.headers["x-request-id"]: reply.status_code for reply in replies}
    assert "ValueError" in text
    assert cell not in text + replies[-1].text


@pytest.mark.parametrize("limit", [{"max_waiting": 3}, {"max_body_bytes": LIMIT}])
def test_work_past_a_limit_is_refused_while_probes_and_single_rows_go_on(stocked, limit):
    with app_client(stocked.path, **limit) as http, ThreadPoolExecutor(4) as callers:
        model, go_on = http.app.service.shelf.serving("binary").live.model, threading.Event()
        answer = model.answer
        model.answer = lambda rows: go_on.wait(PATIENCE_SECONDS) and answer(rows)
        large = padded(LIMIT)
        calls = [callers.submit(http.post, "/predict/binary", content=large) for _ in range(4)]
        try:
            (refused,) = wait_for(lambda: [call.result() for call in calls if call.done()])
            assert failure(refused) == (429, "busy")
            assert refused.headers["retry-after"] == "1"
            for path in ("/health/live", "/health/ready", "/metrics"):
                assert http.get(path).status_code == 200
            assert http.post("/predict/regression", json=BODY).status_code == 200
        finally:
            go_on.set()
        assert sorted(call.result().status_code for call in calls) == [200, 200, 200, 429]
        assert http.post("/predict/binary", content=large).status_code == 200
