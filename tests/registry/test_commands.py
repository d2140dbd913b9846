import json
import shutil
import subprocess
import sys

import pytest

from tests.commands import run_command
from tests.versions import damage, make_version, with_column


@pytest.fixture
def run(store, capsys):
    """Runs a command on the registry. Gives its exit status or message, output and remarks."""

    def run(line):
        return run_command(*line.split(), "--registry", store.path), *capsys.readouterr()

    return run


def test_list_does_not_wait_for_numba(store):
    line = [sys.executable, "-X", "importtime", "-m", "ensemblist", "list", "--registry"]
    done = subprocess.run([*line, store.path], capture_output=True, text=True, check=True)
    assert "churn" in done.stdout
    assert "ensemblist.registry" in done.stderr and "numba" not in done.stderr


def test_list_shows_the_history(run):
    for line in ("promote churn 2", "promote churn 3 --model linear", "rollback churn"):
        assert run(line)[0] == 0
    assert run("canary churn 3 --share 0.25")[1].endswith("canary version 3 on 25%.\n")
    listed = json.loads(run("list churn --json")[1])
    assert [entry["status"] for entry in listed["versions"]] == [["rollback"], ["live"], ["canary"]]
    actions = [event["action"] for event in listed["history"]]
    assert actions == [*["publish"] * 3, "promote", "promote", "rollback", "canary"]
    assert "promote version 3 (model 'linear')" in run("list churn")[1]


def test_damage_to_one_predictor_hides_no_other(run, store):
    store.publish("spend", make_version("regression"))
    (store.path / "churn" / "live.json").write_text("{")
    status, table, remarks = run("list")
    assert (status, "rmse" in table, "'churn' is damaged" in remarks) == (0, True, True)


def test_a_trial_needs_a_version_or_stop(run, store):
    assert "either a VERSION" in run("shadow churn")[0]
    assert json.loads(run("shadow churn 2 --json")[1])["shadow"]["share"] == 0.1
    run("shadow churn --stop")
    assert store.live("churn").trials == {}


def test_a_rollback_warns_of_callers_that_it_may_break(run, store):
    store.publish("churn", with_column(make_version(), 0, name="years"))
    assert "--allow-breaking" in run("promote churn 4")[0]
    run("promote churn 4 --allow-breaking")
    status, _, remarks = run("rollback churn")
    assert (status, "'age' is newly required" in remarks) == (0, True)


def test_a_dry_run_prunes_nothing(run):
    assert run("prune churn --keep 1 --dry-run")[1] == "Would remove: 2. Kept: 1, 3.\n"
    assert run("prune churn --keep 1")[1] == "Removed: 2. Kept: 1, 3.\n"


def test_verify_names_each_fault(run, store):
    assert run("verify")[0] == 0
    shutil.rmtree(store.folder("churn", 1))
    damage(store.folder("churn", 3) / "arrays.safetensors")
    status, output, _ = run("verify --json")
    missing, sound, damaged = (entry["error"] for entry in json.loads(output)["versions"])
    assert "2 of 3" in status
    assert ("no version 1" in missing, sound, "checksum" in damaged) == (True, None, True)


def test_verify_does_not_pass_a_registry_that_is_not_there(run, store):
    shutil.rmtree(store.path)
    assert "no registry" in run("verify")[0]
