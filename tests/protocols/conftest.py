import pytest

from ensemblist.registry.store import Registry
from tests.serving import app_client
from tests.versions import TASKS, make_version


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    """A predictor named for each task, of which `binary` is the default and has two versions."""
    registry = Registry(tmp_path_factory.mktemp("models"))
    for task in TASKS:
        registry.publish(task, make_version(task))
    registry.publish("binary", make_version(seed=1))
    settings = {"default_predictor": "binary", "api_key": "secret", "max_rows": 20_000}
    with app_client(registry.path, **settings) as client:
        yield client
