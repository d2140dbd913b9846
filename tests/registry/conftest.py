import pytest

from ensemblist.registry.store import Registry
from tests.versions import make_version


@pytest.fixture
def store(tmp_path):
    """A registry whose predictor `churn` has three versions, of which the first is live."""
    registry = Registry(tmp_path / "models")
    for seed in range(3):
        registry.publish("churn", make_version(seed=seed))
    return registry
