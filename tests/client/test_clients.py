import asyncio
import json
import subprocess
import sys
from datetime import date

import httpx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import ensemblist
from ensemblist.client import AccessError, BusyError, ServiceError
from ensemblist.client.bodies import Batch
from ensemblist.errors import InputError, NotFoundError
from ensemblist.registry.live import Trial
from ensemblist.registry.store import Registry
from tests.serving import running_server
from tests.versions import make_rows, make_version

ROWS = make_rows(n=100)
KEY = "sesame"


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    registry = Registry(tmp_path_factory.mktemp("models"))
    registry.publish("plan", make_version("multiclass"))
    for seed in (0, 1):
        registry.publish("churn", make_version(seed=seed))
    registry.set_trial("churn", "canary", Trial(version=2, share=0.5))
    return registry


@pytest.fixture(scope="module")
def url(registry):
    with running_server(registry.path, api_key=KEY, max_rows=30) as server:
        yield server.url


@pytest.fixture(scope="module")
def client(url):
    with ensemblist.Client(url, api_key=KEY) as client:
        yield client


@pytest.mark.parametrize(
    "convert",
    [
        list,
        pl.DataFrame,
        pd.DataFrame,
        lambda rows: pd.DataFrame(rows).convert_dtypes(),
        lambda rows: pd.DataFrame(rows).to_dict("records"),
        lambda rows: np.array([list(row.values()) for row in rows], object),
    ],
)
def test_rows_of_any_form_and_number_get_the_answers_of_python(client, registry, convert):
    reply, model = client.predict("plan", convert(ROWS)), registry.load("plan").model()
    assert reply["predictions"] == model.predict(ROWS).tolist()
    assert reply["probabilities"] == model.predict_proba(ROWS).tolist()


def test_all_parts_go_to_one_version_despite_a_canary(url, registry):
    with ensemblist.Client(url, api_key=KEY, batch_rows=4) as client:
        reply = client.predict("churn", ROWS)
    model = registry.load("churn", reply["version"]).model()
    assert reply["probabilities"] == model.predict_proba(ROWS).tolist()


def test_the_async_client_gives_the_same_replies(url, client):
    async def ask():
        async with ensemblist.AsyncClient(url, api_key=KEY) as other:
            return await asyncio.gather(
                other.predict("plan", ROWS, model="linear"),
                other.compare("churn", ROWS[:3], models=["linear"], versions=[1, 2]),
                other.explain("plan", ROWS[:2]),
                other.models(),
            )

    predicted, compared, explained, listed = asyncio.run(ask())
    assert predicted["predictions"] == client.predict("plan", ROWS, model="linear")["predictions"]
    assert [len(entry["predictions"]) for entry in compared["models"]] == [3, 3]
    assert len(explained["explanations"]) == 2
    assert [predictor["name"] for predictor in listed["predictors"]] == ["churn", "plan"]


def test_failures_are_typed_and_number_rows_as_the_caller_does(url, client):
    with pytest.raises(NotFoundError, match="Did you mean 'plan'") as raised:
        client.predict("plans", ROWS)
    assert raised.value.code == "unknown_predictor"
    with pytest.raises(InputError, match="Row 100, column 'age'"):
        client.predict("plan", [*ROWS, ROWS[0] | {"age": "old"}])
    with ensemblist.Client(url, api_key="wrong") as stranger, pytest.raises(AccessError):
        stranger.models()


def test_cells_keep_their_meaning_in_json():
    cells = [np.float32("inf"), -np.inf, np.nan, pd.NA, pd.NaT, np.int64(3), np.bool_(True)]
    cells += [date(2026, 1, 2), pd.Timestamp("2026-01-02 03:04"), np.datetime64("2026-01-02", "ns")]
    (row,) = json.loads(Batch.of([dict(enumerate(cells))]).body())["rows"]
    assert list(row.values()) == [
        *("inf", "-inf", None, None, None, 3, True),
        *("2026-01-02", "2026-01-02T03:04:00", "2026-01-02T00:00:00"),
    ]


def test_durations_periods_and_intervals_are_sent_as_training_read_them():
    frame = pd.DataFrame({"wait": pd.to_timedelta([90], "s")})
    assert json.loads(Batch.of(pl.DataFrame(frame)).body())["data"] == [[90]]
    frame = frame.assign(month=pd.Period("2026-01"), band=pd.Interval(0, 1))
    assert json.loads(Batch.of(frame).body())["data"] == [[90, "2026-01", "(0, 1]"]]
    (row,) = json.loads(Batch.of(frame.iloc[0]).body())["rows"]
    assert row == {"wait": 90, "month": "2026-01", "band": "(0, 1]"}


@pytest.mark.parametrize(
    ("outcome", "n_calls", "error"),
    [
        (httpx.Response(429, json={"error": "Busy.", "code": "busy"}), 3, BusyError),
        (httpx.Response(503, text="<html>"), 3, BusyError),
        (httpx.ConnectError("refused"), 3, ServiceError),
        (httpx.RemoteProtocolError("closed"), 3, ServiceError),
        (httpx.ReadTimeout("slow"), 1, ServiceError),
        (httpx.Response(500, json={"error": "No.", "code": "internal_error"}), 1, ServiceError),
        (httpx.Response(422, json={"error": "No.", "code": "invalid_value"}), 1, InputError),
        (httpx.Response(200, text="<html>"), 1, ServiceError),
    ],
)
def test_only_what_is_safe_is_retried(outcome, n_calls, error, monkeypatch):
    calls, pauses = [], []

    def answer(request):
        calls.append(request)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    monkeypatch.setattr("time.sleep", pauses.append)
    client = ensemblist.Client(retries=2, transport=httpx.MockTransport(answer))
    with pytest.raises(error):
        client.predict("plan", ROWS)
    assert (len(calls), len(pauses)) == (n_calls, n_calls - 1)


def test_a_retry_waits_as_long_as_it_was_asked_to(monkeypatch):
    replies = [
        httpx.Response(429, headers={"retry-after": "4"}),
        httpx.Response(200, json={"a": 1}),
    ]
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    client = ensemblist.Client(transport=httpx.MockTransport(lambda _: replies.pop(0)))
    assert client.models() == {"a": 1}
    assert 4 <= sum(pauses) <= 6


def test_the_client_loads_no_numeric_library():
    code = "import sys, ensemblist; ensemblist.Client; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
