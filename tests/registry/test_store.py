import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

from ensemblist.errors import InputError, NotFoundError, RegistryError
from ensemblist.registry.live import Choice, Trial
from ensemblist.registry.store import Registry
from tests.versions import TASKS, damage, make_rows, make_version, with_column


@pytest.mark.parametrize("task", TASKS)
def test_a_loaded_version_answers_as_the_published_one(tmp_path, task):
    version, rows = make_version(task), make_rows(task)
    Registry(tmp_path).publish("a", version)
    loaded = Registry(tmp_path).load("a")
    assert (loaded.predictor, loaded.number, loaded.manifest) == ("a", 1, version.manifest)
    for name, model in version.models.items():
        assert_array_equal(loaded.model(name).predict(rows), model.predict(rows))


def test_only_the_first_version_goes_live_by_itself(store):
    assert (store.versions("churn"), store.live("churn").version) == ([1, 2, 3], 1)
    assert store.publish("churn", make_version(), promote=True).number == 4
    assert store.live("churn").version == 4


def test_numbers_are_never_reused(store):
    shutil.rmtree(store.folder("churn", 3))
    assert store.publish("churn", make_version()).number == 4


def test_unknown_names_get_a_suggestion(store):
    with pytest.raises(NotFoundError, match="Did you mean 'churn'"):
        store.load("chrun")
    with pytest.raises(NotFoundError, match="1, 2, 3"):
        store.promote("churn", 0)
    with pytest.raises(NotFoundError, match="Did you mean 'linear'"):
        store.promote("churn", 2, "liner")


def test_others_may_read_what_is_published(tmp_path):
    umask = os.umask(0o022)
    try:
        Registry(tmp_path / "models").publish("a", make_version())
    finally:
        os.umask(umask)
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in tmp_path.rglob("[!.]*")}
    assert modes == {(True, 0o755), (False, 0o644)}


def test_reading_writes_nothing(store):
    (store.path / ".lock").unlink(missing_ok=True)

    def stamps():
        return {path: path.stat().st_ctime_ns for path in store.path.parent.rglob("*")}

    before = stamps()
    store.load_verified("churn", store.live("churn").version)
    store.manifest("churn", 2)
    assert Registry(store.path.parent / "absent").predictors() == []
    assert stamps() == before


def test_a_registry_that_is_a_file_is_refused_before_training(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(RegistryError, match="not a writable folder"):
        Registry(tmp_path / "file" / "models").check_writable()


@pytest.mark.parametrize(("text", "message"), [('{"format": 2}', "newer"), ("{", "damaged")])
def test_a_predictor_that_cannot_take_a_version_is_refused_before_training(store, text, message):
    (store.path / "churn" / "live.json").write_text(text)
    store.check_writable("other")
    with pytest.raises(RegistryError, match=message):
        store.check_writable("churn")


def test_each_rollback_goes_further_back(store):
    store.promote("churn", 2)
    store.promote("churn", 2, "linear")
    store.promote("churn", 3)
    store.promote("churn", 3, "averaging")
    trail = [store.rollback("churn").choice for _ in range(3)]
    assert trail == [Choice(version=2, model="linear"), Choice(version=2), Choice(version=1)]
    with pytest.raises(RegistryError, match="nothing to roll back to"):
        store.rollback("churn")


def test_every_way_of_promoting_refuses_a_breaking_change(store):
    breaking = with_column(make_version(), 0, name="years")
    with pytest.raises(RegistryError, match=r"published, but is not live.*'years' is newly"):
        store.publish("churn", breaking, promote=True)
    with pytest.raises(RegistryError, match="promote churn 4 --allow-breaking"):
        store.promote("churn", 4)
    with pytest.raises(RegistryError, match="canary churn 4 --allow-breaking"):
        store.set_trial("churn", "canary", Trial(version=4, share=0.1))
    assert store.set_trial("churn", "shadow", Trial(version=4, share=0.1)).version == 1
    assert store.promote("churn", 4, allow_breaking=True).version == 4
    assert store.rollback("churn").version == 1


def test_a_damaged_version_cannot_go_live_but_can_be_left(store):
    store.promote("churn", 2)
    store.publish("churn", with_column(make_version(), 0, name="years"))
    damage(store.folder("churn", 2) / "manifest.json")
    with pytest.raises(RegistryError, match="would break"):
        store.promote("churn", 4)
    assert store.promote("churn", 3).version == 3
    for attempt in (lambda: store.promote("churn", 2), lambda: store.rollback("churn")):
        with pytest.raises(RegistryError, match="Version 2 of 'churn' is damaged"):
            attempt()
    assert store.live("churn").version == 3


def test_promoting_restores_a_lost_record(store):
    (store.path / "churn" / "live.json").unlink()
    with pytest.raises(RegistryError, match="ensemblist promote churn"):
        store.load("churn")
    store.promote("churn", 2)
    assert store.publish("churn", make_version()).number == 4
    assert store.load("churn").number == 2


def test_a_conditional_promotion_yields_to_one_made_meanwhile(store):
    store.promote("churn", 2)
    with pytest.raises(RegistryError, match="meanwhile changed to version 2"):
        store.promote("churn", 3, instead_of=Choice(version=1))


def test_trials_end_when_the_live_version_changes(store):
    store.set_trial("churn", "canary", Trial(version=2, share=0.5))
    assert len(store.set_trial("churn", "shadow", Trial(version=3, share=1)).trials) == 2
    assert store.promote("churn", 2).trials == {}


@pytest.mark.parametrize(("version", "share"), [(1, 0.5), (2, 0), (2, 10), (2, float("nan"))])
def test_a_senseless_trial_is_refused(store, version, share):
    with pytest.raises(InputError):
        store.set_trial("churn", "canary", Trial(version=version, share=share))


def test_simultaneous_changes_all_come_out_whole(tmp_path):
    def publish(seed):
        return Registry(tmp_path).publish("a", make_version(seed=seed), promote=True).number

    with ThreadPoolExecutor(6) as pool:
        numbers = list(pool.map(publish, range(6)))
    store, rows = Registry(tmp_path), make_rows()
    state = store.live("a")
    assert {choice.version for choice in (state, *state.previous)} == set(range(1, 7))
    for seed, number in enumerate(numbers):
        answers = store.load_verified("a", number).model().predict_proba(rows)
        assert_array_equal(answers, make_version(seed=seed).model().predict_proba(rows))


def test_the_registry_is_the_one_named_then_the_variable_then_models(monkeypatch):
    monkeypatch.setenv("ENSEMBLIST_REGISTRY", "shared")
    assert (Registry("mine").path.name, Registry(None).path.name) == ("mine", "shared")
    monkeypatch.setenv("ENSEMBLIST_REGISTRY", "")
    assert Registry(None).path.name == "models"
