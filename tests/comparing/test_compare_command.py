import json
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from ensemblist.cli.output import results
from ensemblist.registry.store import Registry
from tests.commands import run_command
from tests.comparing.handmade import assembled, draw_rows


@pytest.fixture
def compare(tmp_path, capsys):
    """Runs the command on a predictor with two binary versions and a regression."""
    for task in ("binary", "binary", "regression"):
        Registry(tmp_path).publish("p", assembled(task))

    def run(*arguments):
        failure = run_command("compare", "p", *arguments, "--registry", tmp_path)
        printed = capsys.readouterr().out
        return failure or (json.loads(printed) if "--json" in arguments else printed)

    return run


@pytest.fixture
def file(tmp_path):
    rows = draw_rows("binary", seed=1)
    columns = {"a": rows.matrix[:, 0], "b": rows.matrix[:, 1], "w": 1 + 9 * rows.target}
    pl.DataFrame({**columns, "y": np.where(rows.target, "yes", "no")}).write_csv(tmp_path / "f.csv")
    return tmp_path / "f.csv"


def test_the_leaderboard_shows_every_figure_whole(compare):
    reply, printed = compare("--json"), compare()
    assert (reply["predictor"], reply["champion"], reply["classes"]) == ("p", "both", ["no", "yes"])
    assert "agreement" not in reply and "predictions" not in reply["models"][0]
    for entry in reply["models"]:
        (line,) = [it for it in printed.splitlines() if it.startswith(f"{entry['model']}  ")]
        assert f"{entry['validation']['roc_auc']:.3f} [" in line
        assert entry["standing"]["verdict"] in line
        assert entry["latency"]["benchmark_one_row_us"] > 0
    assert "baseline" in printed and "than its best member" in printed


def test_the_version_is_warm_before_any_model_is_timed(compare, file, monkeypatch):
    events = []
    monkeypatch.setattr("ensemblist.version.Version.warm", lambda _: events.append("warmed"))
    monkeypatch.setattr(
        "ensemblist.metrics.comparison.compare", lambda *_, **__: sys.exit(repr(events))
    )
    assert compare(file) == "['warmed']"


def test_a_narrow_terminal_gets_the_ranking_first_and_loses_no_word(compare, monkeypatch):
    piped = compare()
    monkeypatch.setattr(results, "width", 80)
    shown = compare()
    assert max(map(len, shown.splitlines())) <= 80
    assert {word for word in piped.split() if "─" not in word} <= set(shown.split())
    ranking, details = (line for line in shown.splitlines() if line.startswith("both  "))
    assert ranking.count("[") == 2 and "voting" in details


def test_a_class_that_the_champion_misses_is_named_with_the_remedy(tmp_path, capsys):
    rows = draw_rows("binary")
    missed = replace(rows, matrix=rows.matrix + 10)
    Registry(tmp_path).publish("p", assembled("binary", validation=missed))
    assert run_command("compare", "p", "--registry", tmp_path) == 0
    printed = capsys.readouterr().out
    assert "finds none of the rows of class 'no'" in printed
    assert "--positive-class 'no' --metric f1" in printed


def test_the_test_rows_as_a_file_give_the_stored_test_figures(compare, file):
    reply = compare(file, "--versions", "2,1", "--json")
    assert [entry["version"] for entry in reply["models"]] == [1, 1, 1, 2, 2, 2]
    assert [entry["verdict"] for entry in reply["models"][::3]] == ["champion", "tied"]
    for entry in reply["models"]:
        assert entry["metrics"] == pytest.approx(entry["test"])
        assert set(entry["predictions"]) == {"no", "yes"}
    assert len(reply["agreement"]) == 600 and min(reply["agreement"]) == pytest.approx(2 / 3)
    assert "600 rows" in compare(file)


def test_weights_count(compare, file):
    (plain,), (weighted,) = (
        compare(file, "--models", "left", *more, "--json")["models"]
        for more in ([], ["--weight", "w"])
    )
    assert weighted["metrics"]["recall"] == pytest.approx(plain["metrics"]["recall"])
    assert weighted["metrics"]["precision"] > plain["metrics"]["precision"] + 0.1


def test_a_file_without_the_target_gives_answers_alone(compare, file):
    pl.read_csv(file).drop("y").write_csv(file)
    assert "nothing to score" in compare(file)
    reply = compare(file, "--versions", "1,3", "--json")
    assert all(len(it["predictions"]) == 600 and "metrics" not in it for it in reply["models"])
    assert reply["models"][-1]["classes"] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--versions", "one"], "takes numbers"),
        (["--versions", "9"], "no version 9"),
        (["--models", "lefty"], "Did you mean 'left'"),
    ],
)
def test_bad_arguments_are_explained(compare, arguments, message):
    assert message in compare(*arguments)
