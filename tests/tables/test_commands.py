import csv
import io
import json
import subprocess
import sys

import polars as pl
import pytest
from numpy.testing import assert_allclose

import ensemblist
from ensemblist.cli.options import split_commas
from ensemblist.registry.store import Registry
from ensemblist.tables import reading
from ensemblist.tables.writing import write_table
from tests.commands import run_command
from tests.tables.samples import as_csv
from tests.versions import CITIES, make_version

ROWS = pl.DataFrame(
    {
        "id": [f"{n:05}" for n in range(300)],
        "member": [n % 2 == 0 for n in range(300)],
        "city": [CITIES[n % 3] for n in range(300)],
        "income": [1500.5 + 9 * n for n in range(300)],
        "age": [None if n % 7 == 0 else 20 + n % 50 for n in range(300)],
    }
)


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    path = tmp_path_factory.mktemp("models")
    Registry(path).publish("plans", make_version("multiclass"))
    return path


@pytest.fixture
def predict(registry, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reading, "_BATCH_BYTES", 1000)
    monkeypatch.setattr(reading, "_BATCH_CELLS", 1000)
    return lambda *arguments: run_command(
        "predict", "plans", *arguments, "--registry", str(registry)
    )


def test_a_name_with_a_comma_is_quoted_as_in_csv():
    assert split_commas('a, "b,c" ,,5" disk') == ["a", "b,c", '5" disk']


@pytest.mark.parametrize(
    ("source", "result"), [("csv", "parquet"), ("parquet", "ndjson"), ("ndjson", "csv")]
)
def test_predict_keeps_order_and_agrees_with_python(source, result, predict, registry):
    getattr(ROWS, f"write_{source}")("rows")
    assert predict("rows", "-o", f"out.{result}", "--keep", "id") == 0
    settings = {"schema_overrides": {"id": pl.String}} if result == "csv" else {}
    out = getattr(pl, f"read_{result}")(f"out.{result}", **settings)
    model = ensemblist.load("plans", registry=registry)
    assert out.columns == ["id", "prediction", *(f"probability_{c}" for c in model.classes)]
    assert out["id"].equals(ROWS["id"])
    assert out["prediction"].to_list() == model.predict(ROWS).tolist()
    # Batches of other sizes may add the same terms in another order.
    assert_allclose(out[:, 2:].to_numpy(), model.predict_proba(ROWS), rtol=1e-12)


def test_a_late_bad_cell_is_named_and_the_old_output_stays(predict, tmp_path):
    (tmp_path / "rows.csv").write_text(ROWS.write_csv() + "x,true,Oslo,1,old\n")
    (tmp_path / "out.csv").write_text("before")
    assert "Row 302, column 'age'" in predict("rows.csv", "-o", "out.csv")
    assert (tmp_path / "out.csv").read_text() == "before"
    assert {path.name for path in tmp_path.iterdir()} == {"rows.csv", "out.csv"}


def test_a_convention_that_shows_too_late_is_refused_until_stated(predict, tmp_path):
    lines = ["age;income;city;member", *["30;1.234;Oslo;no"] * 200, "30;1.234,5;Oslo;no"]
    (tmp_path / "rows.csv").write_text("\n".join(lines))
    assert "--decimal" in predict("rows.csv", "-o", "out.csv")
    assert predict("rows.csv", "-o", "out.csv", "--decimal", ",") == 0


@pytest.mark.parametrize("form", ["csv", "parquet", "ndjson"])
def test_any_name_can_be_kept(form, predict):
    pl.DataFrame({"*": ROWS["id"], "prediction": ROWS["id"], **ROWS.to_dict()}).write_csv("rows")
    assert predict("rows", "-o", f"out.{form}", "--keep", "*,prediction") == 0
    out = getattr(pl, f"read_{form}")(f"out.{form}")
    assert out.columns[:3] == ["*", "input_prediction", "prediction"]


def test_predict_spares_its_input(predict):
    ROWS.write_csv("rows.csv")
    assert "destroy the input" in predict("rows.csv", "-o", "./rows.csv")


def test_a_file_with_no_rows_gives_only_the_header(predict, tmp_path):
    ROWS.clear().write_csv("rows.csv")
    assert predict("rows.csv", "-o", "out.csv") == 0
    assert pl.read_csv("out.csv").shape == (0, 4)


def test_predict_works_in_a_pipe(registry):
    command = [sys.executable, "-m", "ensemblist", "predict", "plans", "-", "--registry", registry]
    rows = ROWS.write_csv().replace("Pune", "Graz")
    done = subprocess.run(command, input=rows, capture_output=True, text=True, check=True)
    assert pl.read_csv(io.StringIO(done.stdout)).height == 300
    assert done.stderr.count("'Graz'") == 1


def test_formulas_stay_text_in_csv(tmp_path):
    risky, safe = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =x", "\tx"], ["-1", "+2.5e3", "-", "a=b"]
    write_table([pl.DataFrame({"=name": risky + safe})], tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as file:
        cells = [cell for (cell,) in csv.reader(file)]
    assert cells == [f"'{cell}" for cell in ["=name", *risky]] + safe


def test_inspect_shows_each_column(tmp_path, capsys):
    (path := tmp_path / "table.csv").write_text(as_csv(count=lambda n: -200 if n < 500 else n))
    assert (
        run_command("inspect", str(path), "--json", "--missing=-200", "--type", "zip=number") == 0
    )
    shown = json.loads(capsys.readouterr().out)
    columns = {column["name"]: column for column in shown["columns"]}
    assert shown["rows"] == 40
    assert columns["count"]["missing"] > 0
    assert columns["count"]["min"] >= 500
    assert (columns["zip"]["type"], columns["zip"]["min"], columns["zip"]["used"]) == (
        "number",
        501,
        True,
    )


def test_inspect_sends_no_control_codes_to_the_terminal(tmp_path, capsys):
    (path := tmp_path / "table.csv").write_text("\x1b[2Ja,[bold]b\n1,2\n3,4\n")
    assert run_command("inspect", str(path), "--target", "[bold]b") == 0
    shown = capsys.readouterr().out
    assert "\x1b" not in shown
    assert "[bold]b" in shown


def test_options_that_miss_the_table_are_named(tmp_path, capsys):
    (path := tmp_path / "table.csv").write_text(as_csv())
    assert run_command("inspect", path, "--missing", "cuont=0") == 0
    assert "'cuont', which is no column. Did you mean 'count'?" in capsys.readouterr().out
    assert "Check --skip-rows" in run_command("inspect", path, "--skip-rows", 100_000)


def test_the_program_names_its_release(capsys):
    assert run_command("--version") == 0
    assert capsys.readouterr().out.startswith("ensemblist 0.")


def test_a_report_says_where_it_went_or_why_it_cannot(registry, tmp_path, capsys):
    report = ("report", "plans", "--registry", registry, "--json", "-o")
    assert "folder that exists" in run_command(*report, tmp_path / "absent" / "r.html")
    assert run_command(*report, tmp_path / "r.html") == 0
    assert json.loads(capsys.readouterr().out)["path"] == str(tmp_path / "r.html")


def test_a_command_whose_module_is_not_installed_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "ensemblist_training.cli.train", None)
    assert "not installed" in run_command("train", "table.csv")
