import os

import jsonschema_rs
import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.serving import PATIENCE_SECONDS, running_server
from tests.versions import TASKS

# Raise it for a long run.
N_EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "100"))


def test_each_predictor_has_a_request_that_fits_its_schema_and_works(http):
    paths = http.get("/openapi.json").json()["paths"]
    for name in TASKS:
        operation = paths[f"/predict/{name}"]["post"]
        request = operation["requestBody"]["content"]["application/json"]
        jsonschema_rs.validate(request["schema"], request["example"])
        reply = http.post(f"/predict/{name}", json=request["example"]).raise_for_status().json()
        described = operation["responses"]["200"]["content"]["application/json"]["schema"]
        jsonschema_rs.validate(described, reply)


@pytest.mark.parametrize("route", ["/predict/{name}", "/compare/{name}", "/explain/{name}"])
def test_the_examples_of_a_route_with_rows_work(http, route):
    operation = http.get("/openapi.json").json()["paths"][route]["post"]
    examples = operation["requestBody"]["content"]["application/json"]["examples"]
    assert set(examples) == set(TASKS)
    for name, example in examples.items():
        assert http.post(route.format(name=name), json=example["value"]).status_code == 200


def test_generated_requests_get_a_documented_reply_and_never_a_500(stocked):
    @settings(
        max_examples=N_EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(data=st.data())
    def check(operations, session, data):
        operation = data.draw(st.sampled_from(operations))
        case = data.draw(operation.as_strategy())
        if "name" in case.path_parameters:
            generated = case.path_parameters["name"]
            case.path_parameters["name"] = data.draw(st.sampled_from([*TASKS, generated]))
        response = case.call(session=session, timeout=PATIENCE_SECONDS)
        case.validate_response(response, checks=[not_a_server_error, response_schema_conformance])

    with running_server(stocked.path) as server, requests.Session() as session:
        document = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
        check([found.ok() for found in document.get_all_operations()], session)
