"""Reloading in a real server process. benchmarks/soak.py covers what depends on a clock."""

import os
import shutil

import pytest

from ensemblist.registry.store import Registry
from tests.serving import running_server, scraped, wait_for
from tests.versions import damage, make_rows, make_version

ROWS = make_rows(n=3)


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    """The path that the server is given: a symbolic link, at first to an empty folder."""
    link = tmp_path_factory.mktemp("link") / "models"
    link.symlink_to(tmp_path_factory.mktemp("empty"))
    return link


@pytest.fixture(scope="module")
def server(link):
    with running_server(link) as server:
        yield server


@pytest.fixture
def swap_to(link, server, tmp_path):
    def swap_to(path):
        link.with_name("next").symlink_to(path)
        link.with_name("next").replace(link)

    (tmp_path / "empty").mkdir()
    swap_to(tmp_path / "empty")
    wait_for(lambda: server.http.get("/models").json() == {"predictors": [], "failures": []})
    return swap_to


def answers_as(server, seed):
    reply = server.http.post("/predict/churn", json={"rows": ROWS}).json()
    return (
        reply.get("probabilities") == make_version(seed=seed).model().predict_proba(ROWS).tolist()
    )


def is_reported(server, number):
    """In the log, /models and /metrics."""
    said = f"Version {number} of 'churn' is damaged"
    return (
        any(said in line["message"] for line in server.log())
        and said in server.http.get("/models").text
        and scraped(server.http, "load_failed", version=str(number)) == 1
    )


def test_an_empty_or_wholly_corrupt_registry_is_not_ready(server, swap_to, store):
    assert server.http.get("/health/ready").status_code == 503
    damage(store.folder("churn", 1) / "arrays.safetensors")
    swap_to(store.path)
    wait_for(lambda: is_reported(server, 1))
    assert server.http.get("/health/ready").status_code == 503
    assert server.http.post("/predict/churn", json={"rows": ROWS}).status_code == 503


def test_a_swap_by_symbolic_link_is_seen_though_times_are_unchanged(
    server, swap_to, store, tmp_path
):
    other = Registry(tmp_path / "other")
    other.publish("churn", make_version(seed=7))
    shutil.copy(store.path / "churn" / "live.json", other.path / "churn")
    for path in [*store.path.rglob("*"), *other.path.rglob("*")]:
        os.utime(path, (0, 0))
    swap_to(store.path)
    wait_for(lambda: answers_as(server, seed=0))
    swap_to(other.path)
    wait_for(lambda: answers_as(server, seed=7))


def test_the_old_version_serves_until_a_sound_one_is_live(server, swap_to, store, tmp_path):
    source = Registry(shutil.copytree(store.path, tmp_path / "source"))
    swap_to(store.path)
    wait_for(lambda: answers_as(server, seed=0))

    def copy_in(number):
        """As rsync might: the record first, and the version's files bit by bit."""
        source.promote("churn", number)
        os.truncate(store.folder("churn", number) / "arrays.safetensors", 100)
        shutil.copy(source.path / "churn" / "live.json", store.path / "churn")
        wait_for(lambda: is_reported(server, number))

    copy_in(3)
    assert answers_as(server, seed=0)
    shutil.copytree(source.folder("churn", 3), store.folder("churn", 3), dirs_exist_ok=True)
    wait_for(lambda: answers_as(server, seed=2))

    copy_in(2)
    assert answers_as(server, seed=2)
    store.publish("churn", make_version(seed=5), promote=True)
    wait_for(lambda: answers_as(server, seed=5) and scraped(server.http, "load_failed") == 0)
