import json
import os
from types import SimpleNamespace

import numpy as np
import pytest

from ensemblist.errors import RegistryError
from ensemblist.graph.node import Node, Output
from ensemblist.graph.steps.columns import Select
from ensemblist.graph.steps.encodings import OneHot
from ensemblist.registry import probes
from ensemblist.registry.format import ARRAYS, ATTACHMENTS, FILES
from tests.registry.forging import put_together, take_apart
from tests.versions import damage, make_version, version_of


@pytest.fixture
def forged(store):
    """The parts of version 1. `load()` stores them as they then are, and loads them."""
    folder = store.folder("churn", 1)
    document, files = take_apart(folder)

    def load():
        put_together(folder, document, files)
        return store.load_verified("churn", 1)

    return SimpleNamespace(
        document=document, arrays=files[ARRAYS], attachments=files[ATTACHMENTS], load=load
    )


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "harm",
    [
        damage,
        os.remove,
        lambda path: os.truncate(path, 100),
        lambda path: (path.unlink(), os.mkfifo(path)),
    ],
    ids=["flipped", "missing", "cut", "pipe"],
)
def test_a_damaged_file_is_refused(store, name, harm):
    harm(store.folder("churn", 2) / name)
    with pytest.raises(RegistryError, match="Version 2 of 'churn' is damaged"):
        store.load("churn", 2)


def test_an_edited_manifest_is_refused(store):
    path = store.folder("churn", 1) / "manifest.json"
    path.write_text(path.read_text().replace('"threshold": 0.5', '"threshold": 0.6'))
    with pytest.raises(RegistryError, match=r"manifest\.json does not match its checksum"):
        store.load("churn")


@pytest.mark.parametrize("name", ["live.json", "1/manifest.json"])
def test_a_newer_format_is_refused_by_name(store, name):
    (store.path / "churn" / name).write_text(json.dumps({"format": 7, "all": "changed"}))
    with pytest.raises(RegistryError, match=r"format 7.*format 1.*Upgrade"):
        store.load("churn")


def test_a_loaded_version_does_not_depend_on_its_files(store):
    version = store.load("churn")
    for path in store.folder("churn").iterdir():
        with path.open("r+b") as file:
            file.write(b"\xff" * path.stat().st_size)
    probes.replay(version)


@pytest.mark.parametrize(
    ("path", "value", "said"),
    [
        (["champion"], "nobody", "champion"),
        (["models", 1, "name"], "averaging", "each model once"),
        (["schema", "columns", 1, "name"], "age", "each column once"),
        (["schema", "columns"], [], "expected"),
        (["schema", "target", "classes"], [0, 1, 2], "number of classes"),
        (["schema", "target", "classes"], [1, 1], "each class once"),
        (["schema", "target", "positive_idx"], 2, "positive class"),
        (["graph", "outputs"], {}, "a graph for each model"),
        (["graph", "outputs", "linear"], [0], "2 score"),
        (["graph", "outputs", "linear"], [], "damaged"),
        (["graph", "steps", 0, "kind"], "os.system\x1b[2J", "missing or unknown"),
        (["graph", "steps", 0, "inputs"], [1], "missing or unknown"),
        (["graph", "steps", 0, "inputs"], [0, 0], "damaged"),
    ],
)
def test_parts_that_do_not_fit_are_refused(forged, path, value, said):
    parent = forged.document
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    with pytest.raises(RegistryError, match=said) as refusal:
        forged.load()
    assert str(refusal.value).isprintable()


@pytest.mark.parametrize("field", ["feature", "left", "right", "roots", "first_output"])
@pytest.mark.parametrize("index", [-5, 10**6])
def test_an_index_out_of_range_is_refused(forged, field, index):
    forged.arrays[f"1.{field}"][0] = index
    with pytest.raises(RegistryError, match="damaged: expected"):
        forged.load()


def test_a_flag_that_is_neither_true_nor_false_is_refused(forged):
    forged.arrays["1.missing_left"].view(np.uint8)[0] = 200
    with pytest.raises(RegistryError, match="flags"):
        forged.load()


def test_background_rows_of_another_width_are_refused(forged):
    forged.attachments["background"] = np.zeros((5, 3))
    with pytest.raises(RegistryError, match="'background' to fit the schema"):
        forged.load()


def test_a_limit_on_a_column_that_is_not_there_is_refused(forged):
    forged.document["models"][-1]["limits"] = [{"column": "nowhere", "lowest": 0}]
    with pytest.raises(RegistryError, match="'nowhere' is missing"):
        forged.load()


def test_probes_catch_other_answers_but_not_rounding(forged):
    forged.arrays["1.leaf_values"] *= 1 + 1e-12
    forged.load()
    forged.arrays["1.leaf_values"] *= 1.001
    with pytest.raises(RegistryError, match="'averaging' to answer its probe rows"):
        forged.load()


def test_a_version_that_would_not_load_is_not_published(store):
    schema = make_version().manifest.schema
    rows = Node.input(schema.width)
    vast = Select([0, 1])(OneHot([2**31 - 1])(Select([2])(rows)))
    for output, said in [
        (Output(vast), "values a row"),
        (Output(Select([0, 1])(rows), labels=Select([1])(rows)), "classes from 'odd'"),
    ]:
        with pytest.raises(RegistryError, match=said):
            store.publish("churn", version_of(schema, {"odd": output}))
    assert store.versions("churn") == [1, 2, 3]
