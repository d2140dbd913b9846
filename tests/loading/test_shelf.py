import asyncio
import gc
import shutil
import weakref

import pytest

from ensemblist.errors import NotFoundError, RegistryError
from ensemblist.registry.live import Trial
from ensemblist.registry.pruning import prune
from ensemblist.registry.store import Registry
from ensemblist_service.loading.loaded import Loaded
from ensemblist_service.loading.shelf import Shelf
from tests.versions import damage, make_version


def live_number(shelf):
    shelf.refresh()
    return shelf.serving("churn").live.version.number


def fetch(shelf, number):
    return asyncio.run(shelf.version("churn", number))


def test_a_change_is_served_and_the_old_version_is_freed(store, shelf):
    old = weakref.ref(shelf.serving("churn").live.version)
    store.promote("churn", 2, "linear")
    assert live_number(shelf) == 2
    assert shelf.serving("churn").choose().model.name == "linear"
    gc.collect()
    assert old() is None


def test_nothing_is_loaded_twice(store, shelf):
    predictors = shelf.predictors
    shelf.refresh()
    assert shelf.predictors is predictors
    store.promote("churn", 1, "linear")
    shelf.refresh()
    assert shelf.serving("churn").live.version is predictors["churn"].live.version


def test_a_half_copied_version_waits_until_it_is_whole(store, shelf, caplog):
    store.promote("churn", 2)
    path = store.folder("churn", 2) / "arrays.safetensors"
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    assert live_number(shelf) == live_number(shelf) == 1
    assert [failure[:2] for failure in shelf.failures] == [("churn", 2)]
    assert caplog.text.count("Version 2 of 'churn' is damaged") == 1
    path.write_bytes(whole)
    assert (live_number(shelf), shelf.failures) == (2, [])


def test_a_new_worker_serves_what_was_live_before_a_broken_version(store):
    store.promote("churn", 3)
    store.promote("churn", 2)
    damage(store.folder("churn", 2) / "arrays.safetensors")
    assert live_number(Shelf(store.path)) == 3


def test_a_damaged_record_or_a_lost_registry_changes_nothing_served(store, shelf):
    (store.path / "churn" / "live.json").write_text("")
    assert live_number(shelf) == 1
    assert "record of what is live" in shelf.failures[0].error
    shutil.rmtree(store.path)
    assert live_number(shelf) == 1
    assert "is gone" in shelf.failures[0].error


def test_predictors_come_and_go(store, shelf):
    store.publish("spend", make_version("regression"))
    shutil.rmtree(store.path / "churn")
    shelf.refresh()
    assert list(shelf.predictors) == ["spend"]
    with pytest.raises(NotFoundError, match="'spend'"):
        shelf.serving("churn")


def test_a_predictor_that_never_loaded_says_why(store):
    damage(store.folder("churn", 1) / "arrays.safetensors")
    shelf = Shelf(store.path)
    shelf.refresh()
    assert not shelf.ready
    with pytest.raises(RegistryError, match="checksum"):
        shelf.serving("churn")


def test_a_caller_keeps_its_side_as_the_canary_grows(store, shelf):
    keys = [f"user-{idx}".encode() for idx in range(4000)]

    def on_canary(shelf, share):
        store.set_trial("churn", "canary", Trial(version=2, share=share))
        shelf.refresh()
        serving = shelf.serving("churn")
        return {key for key in keys if serving.choose(key).version.number == 2}

    few, many = on_canary(shelf, 0.1), on_canary(Shelf(store.path), 0.5)
    assert few < many
    assert (len(few), len(many)) == pytest.approx((400, 2000), rel=0.12)
    shelf.refresh()
    n_keyless = sum(shelf.serving("churn").choose().version.number == 2 for _ in keys)
    assert n_keyless == pytest.approx(2000, abs=200)


def test_a_broken_canary_leaves_all_traffic_on_the_live_version(store, shelf):
    store.set_trial("churn", "canary", Trial(version=2, share=1))
    damage(store.folder("churn", 2) / "arrays.safetensors")
    shelf.refresh()
    assert (shelf.serving("churn").choose().version.number, len(shelf.failures)) == (1, 1)


def test_a_burst_of_requests_loads_a_version_once(shelf):
    async def burst():
        return await asyncio.gather(*(shelf.version("churn", 2) for _ in range(8)))

    assert {*asyncio.run(burst())} == {fetch(shelf, 2)}


def test_the_least_recently_used_version_makes_room(store):
    store.publish("churn", make_version())
    shelf = Shelf(store.path, cache_mb=2.5 * Loaded.attempt(store, "churn", 2).n_bytes / 2**20)
    shelf.refresh()
    second, third = fetch(shelf, 2), fetch(shelf, 3)
    fetch(shelf, 2)
    fetch(shelf, 4)
    assert (fetch(shelf, 2) is second, fetch(shelf, 3) is third) == (True, False)


def test_a_version_asked_for_by_number_follows_the_registry(store, shelf):
    fetch(shelf, 2)
    prune(Registry(store.path), "churn", keep=1)
    whole = damage(path := store.folder("churn", 3) / "arrays.safetensors")
    with pytest.raises(RegistryError, match="damaged"):
        fetch(shelf, 3)
    shelf.refresh()
    assert [failure.version for failure in shelf.failures] == [3]
    with pytest.raises(NotFoundError):
        fetch(shelf, 2)
    path.unlink()
    path.write_bytes(whole)
    shelf.refresh()
    assert fetch(shelf, 3).number == 3
