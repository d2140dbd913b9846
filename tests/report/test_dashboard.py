import csv
import io
import json
import os
import shutil
import subprocess

import pytest

import ensemblist
from ensemblist.registry.store import Registry
from tests.report.names import MARKUP, SCRIPT_END
from tests.serving import running_server
from tests.versions import TASKS, make_version

expect = pytest.importorskip("playwright.sync_api").expect

KEY = "s3cret"
ROW = {"age": 61, "income": None, MARKUP: SCRIPT_END, "member": True}


@pytest.fixture(scope="module")
def server(browser, registry):
    with running_server(registry, api_key=KEY) as server:
        yield server


def open_dashboard(page, server, predictor="binary"):
    page.goto(f"{server.url}/?predictor={predictor}")
    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(predictor)


def fill_in_row(page):
    page.get_by_label("age", exact=True).fill("61")
    page.get_by_label(MARKUP, exact=True).select_option(SCRIPT_END)
    page.get_by_label("income", exact=True).fill("")


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, exact=True))


def test_no_data_shows_without_the_right_key(page, server):
    assert server.http.get("/dashboard", headers={"authorization": ""}).status_code == 401
    page.goto(server.url)
    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("refused")
    assert "401" in page.faults.pop()
    page.keyboard.type(KEY)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("binary")
    page.reload()
    expect(page.locator("h1")).to_have_text("binary")


@pytest.mark.parametrize("task", TASKS)
def test_the_form_shows_every_models_answer_and_reasons(page, server, registry, task):
    page.set_viewport_size({"width": 360, "height": 740})
    open_dashboard(page, server, task)
    fill_in_row(page)
    page.keyboard.press("Enter")
    expect(page.locator(".answer .bars")).to_have_count(5)
    for name in make_version(task).models:
        (expected,) = ensemblist.load(task, registry, model=name).predict([ROW])
        answer = page.locator(".answer", has=page.get_by_role("heading", name=name))
        shown = answer.locator("strong").inner_text()
        if task == "regression":
            assert float(shown.replace("−", "-")) == pytest.approx(expected, rel=0.01)
        else:
            assert shown == expected
        assert set(answer.locator("dt").all_inner_texts()) == set(ROW)
    expect(card(page, "Which columns matter")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_curl_line_sends_the_row_of_the_form(page, server):
    open_dashboard(page, server)
    fill_in_row(page)
    line = card(page, "The same row with curl").locator("pre").inner_text()
    assert KEY not in line
    environment = os.environ | {"ENSEMBLIST_API_KEY": KEY}
    reply = subprocess.run(line, shell=True, env=environment, capture_output=True, check=True)
    direct = server.http.post("/predict/binary", json={"rows": [ROW]}).json()
    assert json.loads(reply.stdout)["probabilities"] == direct["probabilities"]


def test_an_upload_gives_predictions_and_a_bad_one_says_why(page, server, registry):
    def upload(text):
        file = {"name": "rows.csv", "mimeType": "text/csv", "buffer": text.encode()}
        page.get_by_label("CSV file").set_input_files(file)

    open_dashboard(page, server, "multiclass")
    upload("age,income\n1,2\n")
    expect(card(page, "A whole file").get_by_role("alert")).to_contain_text(MARKUP)
    assert "422" in page.faults.pop()
    text = f"age,income,{MARKUP},member\n" + "".join(
        f"{n}0,{n}000,Lyon,true\n" for n in range(1, 9)
    )
    upload(text)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download 8 predictions").click()
    answers = csv.DictReader(io.StringIO(download.value.path().read_text()))
    expected = ensemblist.load("multiclass", registry).predict(
        list(csv.DictReader(io.StringIO(text)))
    )
    assert [row["prediction"] for row in answers] == expected.tolist()
    expect(card(page, "Latency").locator("tbody tr")).to_have_count(1)


def test_the_slider_moves_rows_between_the_answers(page, server):
    open_dashboard(page, server)
    cells = card(page, "Confusion matrix").locator("tbody td")
    counts = {}
    for key in ("Home", "End"):
        page.get_by_role("slider").press(key)
        counts[key] = [int(text) for text in cells.all_inner_texts()]
    positives, _, negatives, _ = counts["Home"]
    assert positives + negatives == 400
    assert counts == {"Home": [positives, 0, negatives, 0], "End": [0, positives, 0, negatives]}


def test_the_leaderboard_sorts_by_keyboard(page, server):
    open_dashboard(page, server)
    names = page.locator(".leaderboard td:first-child")
    for reverse in (False, True):
        page.get_by_role("button", name="Model").first.press("Enter")
        expect(names).to_have_text(sorted(make_version().models, reverse=reverse))


def test_another_version_can_be_picked_and_left(page, server):
    open_dashboard(page, server)
    expect(card(page, "Versions").locator("tbody td:first-child")).to_have_text(["2", "1 live"])
    page.get_by_label("Version", exact=True).select_option("Version 2")
    expect(page.locator("pre")).to_contain_text("?version=2")
    page.go_back()
    expect(page.locator(".summary")).to_contain_text("Version 1")


def test_shifted_traffic_shows_as_drift(page, server):
    shifted = [ROW | {"income": 90_000 + n} for n in range(1000)]
    server.http.post("/predict/regression", json={"rows": shifted}).raise_for_status()
    open_dashboard(page, server, "regression")
    income = card(page, "Drift").locator("figure", has_text="income")
    expect(income).to_contain_text("drifted")
    expect(income).to_contain_text("now 100.0%")


def test_long_class_names_leave_the_confusion_matrix_whole(page, server):
    open_dashboard(page, server, "multiclass")
    matrix = card(page, "Confusion matrix")
    expect(matrix.locator("thead th")).to_have_text(["1", "2", "3"])
    assert matrix.locator(".scroller").evaluate("it => it.scrollWidth <= it.clientWidth")


def test_an_empty_registry_shows_the_command_that_fills_it(page, registry, tmp_path):
    with running_server(tmp_path) as empty:
        page.goto(empty.url)
        expect(page.locator("pre")).to_contain_text("ensemblist train")
        Registry(tmp_path).publish("first", Registry(registry).load("binary"))
        expect(page.locator("h1")).to_have_text("first")
        expect(page.locator(".importance .bars")).to_be_visible()
        page.goto("about:blank")
