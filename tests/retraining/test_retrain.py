import json
import shlex
import shutil

import numpy as np
import polars as pl
import pytest

import ensemblist
from ensemblist.registry.store import Registry
from tests.commands import run_command


def table(seed, n_rows=600, sign=1):
    random = np.random.default_rng(seed)
    x, city = random.normal(size=n_rows), random.choice(["Lyon", "Oslo", "Pune"], n_rows)
    y = sign * x + (city == "Oslo") + random.normal(size=n_rows) / 2 > 0
    return pl.DataFrame({"x": x, "city": city, "skipped": random.normal(size=n_rows), "y": y})


OLD = table(0)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("trained")
    options = {"models": ["linear"], "ignore": ["skipped"], "metric": "log_loss", "budget": 600}
    ensemblist.train(OLD, target="y", name="p", registry=path, **options)
    return path


@pytest.fixture
def retrain(trained, tmp_path, capsys):
    """Gives the exit status and the JSON report. Frames are passed as files."""
    store = Registry(shutil.copytree(trained, tmp_path / "models"))

    def retrain(*arguments):
        words = ["retrain", "p", "--json", "--registry", str(store.path)]
        for argument in arguments:
            if isinstance(argument, pl.DataFrame):
                words.append(str(tmp_path / f"{len(words)}.csv"))
                argument.write_csv(words[-1])
            else:
                words.append(argument)
        return run_command(*words), json.loads(capsys.readouterr().out or "null")

    retrain.store = store
    return retrain


def test_training_again_says_what_is_live_and_shows_results_despite_a_refusal(
    retrain, tmp_path, capsys
):
    OLD.write_csv(file := tmp_path / "p.csv")
    train = ["train", file, "--target", "y", "--models", "linear", "--budget", 600]
    train += ["--registry", retrain.store.path]
    assert "'skipped' is newly required" in run_command(*train, "--promote")
    printed = capsys.readouterr().out
    assert "the champion is linear" in printed
    assert printed.endswith("Version 2 is published, not promoted: version 1 is live.\n")

    assert run_command(*train, "--ignore", "skipped") == 0
    assert run_command(*shlex.split(capsys.readouterr().out.rpartition(": ensemblist")[2])) == 0
    assert retrain.store.live("p").version == 3


def test_the_settings_are_repeated_and_the_new_version_waits(retrain):
    status, report = retrain(table(1))
    assert (status, report["outcome"], report["version"], report["live"]) == (0, "published", 2, 1)
    assert retrain.store.manifest("p", 2).settings == retrain.store.manifest("p", 1).settings


def test_a_better_version_is_promoted(retrain):
    # Rows without a target shift the others' places in the file.
    drifted = table(1, sign=-1).with_columns(y=pl.when(pl.col("skipped") > -1).then("y"))
    status, report = retrain(drifted, "--promote-if-better")
    assert (status, report["outcome"], report["live"]) == (0, "promoted", 2)


def test_a_version_from_like_data_is_not_promoted(retrain):
    gappy = table(1).with_columns(y=pl.when(pl.col("skipped") > -1).then("y"))
    status, report = retrain(gappy, "--promote-if-better")
    assert (status, report["outcome"], report["live"]) == (3, "not_better", 1)
    assert abs(report["judgement"]["gain"]) < 0.05


def test_rows_are_recognised_under_another_schema(retrain):
    # More rows of one city change the codes; the ignored column and the order change too.
    again = pl.concat([OLD, table(1, 150).filter(city="Pune")]).reverse()
    status, report = retrain(again.select("y", "city", "x", skipped=0), "--promote-if-better")
    assert (status, report["live"]) == (4, 1)
    assert "Too few rows" in report["reason"]


def test_a_test_file_counts_without_the_rows_that_either_learned_from(retrain):
    new, fresh = table(1, sign=-1), table(2, 100, sign=-1)
    unlabelled = table(3, 7).with_columns(y=pl.lit(None, pl.Boolean))
    test = pl.concat([unlabelled, OLD.head(50), new.head(50), fresh])
    status, report = retrain(new, "--test", test, "--promote-if-better")
    assert (status, report["judgement"]["n_rows"], report["live"]) == (0, 100, 2)


@pytest.mark.parametrize("flag", ["--promote", "--promote-if-better"])
def test_a_breaking_version_is_not_promoted(retrain, flag):
    wider = table(1, sign=-1).with_columns(extra=pl.col("skipped") * 2)
    status, report = retrain(wider, flag)
    assert (status, report["live"]) == (5, 1)
    assert "'extra' is newly required" in report["reason"]


def test_common_combinations_count_in_a_test_file_only(retrain):
    old, new, test = (
        table(seed, sign=sign).with_columns(pl.col("x").sign())
        for seed, sign in enumerate([1, -1, -1])
    )
    retrain(old, "--promote", "--allow-breaking")
    assert retrain(new, "--promote-if-better")[0] == 4
    status, report = retrain(new, "--test", test, "--promote-if-better")
    assert (status, report["judgement"]["n_rows"]) == (0, len(test))


def test_a_bad_budget_is_refused(retrain):
    assert "budget" in retrain(OLD, "--budget", "-1")[0]
