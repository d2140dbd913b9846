import json

import joblib
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier, StackingClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.commands import run_command
from tests.importing.pipelines import CATEGORIES, NUMBERS, people
from tests.serving import running_server


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three saved models and a file to score them on."""
    folder = tmp_path_factory.mktemp("import")
    frame, target = people()
    boosting, forest = GradientBoostingClassifier(n_estimators=5), RandomForestClassifier(5)
    stack = StackingClassifier([("gb", boosting), ("rf", forest)], cv=2)
    for name, model in {"GB_model": boosting, "RF_model": forest, "stacked_model": stack}.items():
        numbers = "passthrough" if model is forest else SimpleImputer()
        columns = make_column_transformer(
            (numbers, NUMBERS), (OneHotEncoder(), [*CATEGORIES, "cabin"]), sparse_threshold=0
        )
        joblib.dump(make_pipeline(columns, model).fit(frame, target), folder / f"{name}.pkl")
    frame, target = people(80, seed=1)
    frame.assign(survived=target).to_csv(folder / "rows.csv", index=False)
    return folder


def import_all(folder, registry, *options):
    files, data = sorted(folder.glob("*.pkl")), folder / "rows.csv"
    options = ["--data", data, "--target", "survived", "--name", "people", *options]
    return run_command("import", *files, *options, "--registry", registry)


def test_the_command_prints_each_difference_and_speed_up(folder, tmp_path, capsys):
    assert import_all(folder, tmp_path) == 0
    printed = capsys.readouterr().out
    assert printed.count("largest difference") == printed.count("x faster") == 3
    assert "cannot know whether they were trained on" in printed

    assert import_all(folder, tmp_path, "--json") == 0
    reply = json.loads(capsys.readouterr().out)
    assert (reply["version"], reply["live"]) == (2, 1)
    assert set(reply["checks"]) == {"gb_model", "rf_model", "stacked_model"}
    assert all(check["largest_difference"] < 1e-9 for check in reply["checks"].values())
    assert {path.suffix for path in tmp_path.glob("people/1/*")} == {".json", ".safetensors"}


def test_the_help_warns_that_a_pickle_runs_code(capsys):
    assert run_command("import", "--help") == 0
    assert "Loading a pickle runs its code" in capsys.readouterr().out


def test_the_other_commands_take_an_imported_version(folder, tmp_path):
    registry, rows = tmp_path / "models", folder / "rows.csv"
    import_all(folder, registry)
    for command in (
        ["list", "people"],
        ["verify"],
        ["compare", "people", rows],
        ["predict", "people", rows, "-o", tmp_path / "answers.csv"],
        ["report", "people", "-o", tmp_path / "report.html"],
        ["promote", "people", "1", "--model", "rf_model"],
    ):
        assert run_command(*command, "--registry", registry) == 0


def test_imported_models_are_compared_explained_and_refuse_over_http(folder, tmp_path):
    import_all(folder, tmp_path)
    frame, _ = people(20, seed=2)
    rows = json.loads(frame.to_json(orient="records", double_precision=15))
    originals = {path.stem.lower(): joblib.load(path) for path in folder.glob("*.pkl")}
    with running_server(tmp_path) as server:
        compared = server.http.post("/compare/people", json={"rows": rows}).json()["models"]
        assert {entry["model"] for entry in compared} == set(originals)
        for entry in compared:
            assert_allclose(entry["probabilities"], originals[entry["model"]].predict_proba(frame))
            route = f"/explain/people?model={entry['model']}"
            (why,) = server.http.post(route, json={"rows": rows[:1]}).json()["explanations"]
            assert why["base"] + sum(why["contributions"].values()) == pytest.approx(why["output"])
        for route in ("predict", "compare", "explain"):
            refused = server.http.post(f"/{route}/people", json={"rows": [rows[0] | {"cabin": 4}]})
            assert refused.status_code == 422
            assert "column 'cabin'" in refused.json()["error"]
