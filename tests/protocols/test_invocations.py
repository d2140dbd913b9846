import json

import polars as pl
import pytest

from ensemblist.graph.node import Node, Output
from ensemblist.graph.steps.columns import Select
from ensemblist.registry.store import Registry
from ensemblist.schema.columns import Column, Schema
from tests.serving import app_client, failure
from tests.versions import TARGETS, make_rows, make_version, version_of

CSV = {"content-type": "text/csv"}
FORMS = {
    "split": lambda frame: {
        "dataframe_split": {"index": [0], "columns": frame.columns, "data": frame.rows()}
    },
    "records": lambda frame: {"dataframe_records": frame.to_dicts(), "params": {}},
    "instances": lambda frame: {"instances": frame.to_dicts()},
    "lists": lambda frame: {"inputs": frame.rows()},
    "columns": lambda frame: {"inputs": frame.to_dict(as_series=False)},
    "ours": lambda frame: {"rows": frame.to_dicts()},
}


def answers(response):
    reply = response.raise_for_status().json()
    return reply["predictions"], reply["probabilities"]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("n_rows", [8, 20_000])
def test_each_json_form_gets_the_answers_of_predict(http, form, n_rows):
    rows = make_rows(n=n_rows)
    body = json.dumps(form(pl.DataFrame(rows))).replace("null", "NaN")
    expected = answers(http.post("/predict/binary", json={"rows": rows}))
    assert answers(http.post("/invocations", content=body)) == expected


@pytest.mark.parametrize("n_rows", [8, 3000])
def test_a_list_in_a_cell_is_refused_in_a_batch_of_any_size(http, n_rows):
    columns = pl.DataFrame(make_rows(n=n_rows)).to_dict(as_series=False)
    columns["city"][5] = ["two", "cities"]
    reply = http.post("/invocations", json={"inputs": columns})
    assert reply.status_code == 422
    assert "Row 5, column 'city'" in reply.json()["error"]


@pytest.mark.parametrize("has_header", [True, False])
def test_csv_may_have_a_header_and_can_be_answered_line_for_line(http, has_header):
    rows = make_rows()
    body = pl.DataFrame(rows).write_csv(include_header=has_header)
    expected = answers(http.post("/predict/binary", json={"rows": rows}))
    assert answers(http.post("/invocations", content=body, headers=CSV)) == expected
    lines = http.post("/invocations", content=body, headers=CSV | {"accept": "text/csv"}).text
    assert list(map(int, lines.splitlines())) == expected[0]


def test_the_first_row_of_a_csv_without_a_header_may_span_lines(http):
    rows = make_rows(n=3)
    rows[0]["city"] = "Old\nLyon"
    body = pl.DataFrame(rows).write_csv(include_header=False)
    expected = answers(http.post("/predict/binary", json={"rows": rows}))
    assert answers(http.post("/invocations", content=body, headers=CSV)) == expected


def test_a_column_may_be_named_by_a_number_and_an_only_column_may_come_flat(tmp_path):
    schema = Schema(columns=[Column(name="0", type="number")], target=TARGETS["regression"])
    echo = Output(Select([0])(Node.input(1)))
    Registry(tmp_path).publish("echo", version_of(schema, {"linear": echo}))
    split = {"columns": [1, 0], "data": [[7, 1.5], [8, 2.5]]}
    with app_client(tmp_path) as http:
        for body in ({"dataframe_split": split}, {"inputs": [1.5, 2.5]}):
            reply = http.post("/invocations", json=body).raise_for_status()
            assert reply.json()["predictions"] == [1.5, 2.5]


@pytest.mark.parametrize("body", ["aeg,income,city,member\n1,2,Lyon,true", "1,2,Lyon\n1,2,Lyon"])
def test_csv_with_a_misspelt_header_or_too_few_fields_is_refused(http, body):
    assert failure(http.post("/invocations", content=body, headers=CSV)) == (422, "missing_column")


@pytest.mark.parametrize(
    "body",
    [
        [[1, 2, "Lyon", True]],
        {},
        {"inputs": []},
        {"inputs": {}},
        {"inputs": [1, 2]},
        {"inputs": [[1, 2]]},
        {"inputs": {"age": [1, 2], "income": [1]}},
        {"instances": make_rows(), "dataframe_records": make_rows()},
    ],
)
def test_a_body_in_no_form_is_refused(http, body):
    assert failure(http.post("/invocations", json=body))[0] == 422


def test_it_answers_for_the_only_predictor_and_never_guesses_among_several(tmp_path):
    body = {"instances": make_rows()}
    with app_client(tmp_path) as http:
        assert failure(http.get("/ping")) == failure(http.post("/invocations", json=body))
        assert http.get("/ping").status_code == http.get("/v2/health/ready").status_code == 503
        Registry(tmp_path).publish("first", make_version())
        http.app.service.shelf.refresh()
        assert http.post("/invocations", json=body).json()["predictor"] == "first"
        Registry(tmp_path).publish("second", make_version())
        http.app.service.shelf.refresh()
        assert failure(http.post("/invocations", json=body)) == (404, "no_default_predictor")
