"""A browser, and a registry in which a column, a level and a label are named like markup."""

import shutil

import msgspec
import numpy as np
import pytest

from ensemblist.registry.store import Registry
from ensemblist_training.comparing.assemble import assemble_version
from ensemblist_training.comparing.candidate import Candidate
from ensemblist_training.options import Goal
from ensemblist_training.rows import Rows
from tests.report.names import MARKUP, SCRIPT_END
from tests.versions import TASKS, make_rows, make_version, with_column

PATIENCE_MS = 60_000


def scored_version(task):
    """The hand-made models, compared on rows whose targets follow their average."""
    plain, random = make_version(task), np.random.default_rng(0)
    matrix = plain.encoder.encode(make_rows(task, 600)).matrix
    scores = plain.model().answer(matrix).scores
    if task == "regression":
        truth = scores[:, 0] + random.normal(0, 0.1, len(matrix))
    else:
        truth = (scores.cumsum(axis=1) < random.random((len(matrix), 1))).sum(axis=1) * 1.0
    renamed = with_column(plain, 2, name=MARKUP, levels=["Lyon", SCRIPT_END, "Pune"]).manifest
    labels = [MARKUP, SCRIPT_END, "pro"][: len(renamed.schema.target.classes)]
    target = msgspec.structs.replace(renamed.schema.target, classes=sorted(labels))
    members = {"averaging": {"lightgbm": 1.0, "random_forest": 1.0, "linear": 2.0}}
    curves = {"lightgbm": [(1, 0.9), (3, 0.6), (5, 0.5)]}
    candidates = [
        Candidate(
            name=it.name,
            output=plain.outputs[it.name],
            recipe=msgspec.structs.replace(
                it.recipe, members=members.get(it.name, {}), learning_curve=curves.get(it.name, [])
            ),
        )
        for it in renamed.models
    ]
    return assemble_version(
        candidates,
        schema=msgspec.structs.replace(renamed.schema, target=target),
        goal=Goal(),
        metric=renamed.metric,
        validation=Rows(matrix[:400], truth[:400]),
        test=Rows(matrix[400:], truth[400:]),
        training=None,
        data=renamed.data,
        origin="trained",
        settings={},
        notes=[f"Left out {MARKUP}."],
        seed=0,
    )


@pytest.fixture(scope="package")
def registry(tmp_path_factory):
    """A predictor named for each task. The binary one has a second version, not live."""
    store = Registry(tmp_path_factory.mktemp("registry"))
    for task in TASKS:
        store.publish(task, version := scored_version(task))
        if task == "binary":
            store.publish(task, version)
    return store.path


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    playwright.expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """Fails the test on a dialog or a console error that the test leaves in `page.faults`."""
    page = browser.new_page()
    page.set_default_timeout(PATIENCE_MS)
    page.faults = faults = []
    page.on("console", lambda it: faults.append(it.text) if it.type == "error" else None)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append("a dialog opened"), dialog.dismiss()))
    yield page
    page.close()
    assert faults == []
