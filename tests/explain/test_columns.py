from dataclasses import replace

import polars as pl
import pytest
from numpy.testing import assert_allclose

from ensemblist.explain.intervals import calibrate
from ensemblist.registry.store import Registry
from tests.commands import run_command
from tests.versions import make_rows, make_version


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_predict_writes_the_reasons_and_intervals_that_python_gives(task, tmp_path):
    version, rows = make_version(task), make_rows(task, 40, with_target=True)
    answer = version.model().answer(version.encoder.encode(rows).matrix)
    truth = version.encoder.encode_target(rows)
    arrays = calibrate("averaging", version.manifest.schema.target, truth, answer)
    model = Registry(tmp_path / "models").publish("p", replace(version, attachments=arrays)).model()
    pl.DataFrame(rows).write_csv(source := tmp_path / "rows.csv")
    files = [str(source), "-o", str(tmp_path / "out.csv"), "--registry", str(tmp_path / "models")]
    assert run_command("predict", "p", *files, "--explain", "--coverage", "0.6") == 0

    written, reasons = pl.read_csv(tmp_path / "out.csv"), model.explain(rows)
    assert_allclose(
        written[[f"contribution_{name}" for name in reasons.columns]], reasons.contributions
    )
    assert set(written["explanation_unit"]) == {reasons.unit}
    if task == "regression":
        assert_allclose(written["lower", "upper"], model.predict_interval(rows, 0.6))
    else:
        assert written["in_set_pro"].to_list() == [
            "pro" in it for it in model.predict_set(rows, 0.6)
        ]
