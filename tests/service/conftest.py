import pytest

from ensemblist.registry.store import Registry
from tests.serving import app_client
from tests.versions import TASKS, make_version


@pytest.fixture(scope="session")
def stocked(tmp_path_factory):
    """A registry, not to be changed: a predictor named for each task, and version 2 of `binary`."""
    registry = Registry(tmp_path_factory.mktemp("stocked"))
    for task in TASKS:
        registry.publish(task, make_version(task))
    registry.publish("binary", make_version("binary", seed=1))
    return registry


@pytest.fixture(scope="module")
def http(stocked):
    with app_client(stocked.path) as client:
        yield client
