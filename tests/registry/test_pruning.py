from ensemblist.registry.live import Trial
from ensemblist.registry.pruning import prunable, prune
from tests.versions import make_version


def test_what_is_live_on_trial_or_a_rollback_target_stays(store):
    for _ in range(4):
        store.publish("churn", make_version())
    store.promote("churn", 2)
    store.promote("churn", 3)
    store.set_trial("churn", "canary", Trial(version=4, share=0.1))
    store.set_trial("churn", "shadow", Trial(version=5, share=0.1))
    assert prunable(store, "churn", keep=1) == [6]
    assert prune(store, "churn", keep=0) == [6, 7]
    assert store.versions("churn") == [1, 2, 3, 4, 5]
    assert store.publish("churn", make_version()).number == 8


def test_older_rollbacks_can_be_given_up(store):
    store.promote("churn", 2)
    store.promote("churn", 3)
    assert prune(store, "churn", keep=0, rollbacks=1) == [1]
    state = store.rollback("churn")
    assert (state.version, state.previous) == (2, [])


def test_a_linked_version_is_unlinked_and_its_files_are_left(store, tmp_path):
    folder = store.folder("churn", 2)
    folder.symlink_to(folder.rename(tmp_path / "elsewhere"))
    assert prune(store, "churn", keep=1) == [2]
    assert store.versions("churn") == [1, 3]
    assert (tmp_path / "elsewhere" / "manifest.json").exists()
