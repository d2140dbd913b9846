import pytest

from tests.commands import run_command
from tests.report.names import MARKUP
from tests.versions import TASKS, make_rows

expect = pytest.importorskip("playwright.sync_api").expect

SHARED = {"Quality against latency", "Which columns matter", "Members of averaging"}
SHARED |= {"The score as trees are added", "How the models agree", "What to watch for"}
OF_CLASSES = {"ROC", "Precision and recall", "Calibration", "Confusion matrix"}
VIEWS = {
    "binary": OF_CLASSES | {"Threshold"},
    "multiclass": OF_CLASSES | {"By class"},
    "regression": {"Predicted against actual", "Residuals"},
}


def write_report(registry, name, folder):
    path = folder / "report.html"
    assert run_command("report", name, "-o", path, "--registry", registry) == 0
    return path


@pytest.mark.parametrize("task", TASKS)
def test_one_file_shows_every_view_and_names_stay_text(page, registry, tmp_path, task):
    path = write_report(registry, task, tmp_path)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(path.as_uri())
    expect(page.locator(".importance")).to_contain_text(MARKUP)
    assert set(page.locator("h3").all_inner_texts()) >= SHARED | VIEWS[task]
    expect(page.locator(".findings")).to_contain_text("won among 5 models")
    page.get_by_label("Model", exact=True).select_option("decision_tree")
    page.emulate_media(color_scheme="dark")
    expect(page.locator(".importance .bars")).to_be_visible()
    assert page.locator("img").count() == 0
    assert requested == [path.as_uri()]


def test_a_report_holds_no_value_of_any_row(registry, tmp_path):
    text = write_report(registry, "regression", tmp_path).read_text()
    assert not [row for row in make_rows("regression", 600) if f"{row['income']:.2f}" in text]
