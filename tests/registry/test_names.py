import pytest

from ensemblist.errors import InputError, NotFoundError
from ensemblist.registry.names import name_from_file
from ensemblist.registry.store import Registry
from tests.versions import make_version


@pytest.mark.parametrize(
    ("path", "name"),
    [("data/Sales Q1.csv.gz", "sales_q1"), ("Éléphants.parquet", "elephants"), (".a-b.csv", "a-b")],
)
def test_a_file_gives_its_name(path, name):
    assert name_from_file(path) == name


@pytest.mark.parametrize("path", ["-", "данные.csv"])
def test_a_file_with_no_usable_name_asks_for_one(path):
    with pytest.raises(InputError, match="--name"):
        name_from_file(path)


@pytest.mark.parametrize(
    "name", ["../models/churn", "churn/", "churn\n", ".", "", "a\0", "a" * 999]
)
def test_names_stay_inside_the_registry(store, name):
    with pytest.raises(InputError, match="cannot name a predictor"):
        store.publish(name, make_version())
    with pytest.raises(NotFoundError):
        Registry(store.path).load(name, 1)
