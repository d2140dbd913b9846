import pytest

from ensemblist_service.loading.shelf import Shelf
from tests.registry.conftest import store  # noqa: F401 - a fixture


@pytest.fixture
def shelf(store):  # noqa: F811
    shelf = Shelf(store.path)
    shelf.refresh()
    return shelf
