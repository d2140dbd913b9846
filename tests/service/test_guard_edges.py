import pytest

from tests.serving import app_client, failure
from tests.versions import make_rows


@pytest.fixture(scope="module")
def guarded(stocked):
    with app_client(stocked.path, api_key="sesame", max_rows=3) as client:
        yield client


@pytest.mark.parametrize("given", ["sesame2", "2sesame", "SESAME"])
def test_only_the_exact_key_is_taken(guarded, given):
    reply = guarded.get("/models", headers={"authorization": f"Bearer {given}"})
    assert failure(reply) == (401, "unauthorized")


def test_the_row_limit_holds_for_explanations(guarded):
    path = "/explain/binary"
    assert guarded.post(path, json={"rows": make_rows(n=3)}).status_code == 200
    assert failure(guarded.post(path, json={"rows": make_rows(n=4)})) == (413, "too_many_rows")
