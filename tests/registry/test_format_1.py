"""The promise to users who keep a registry: never mend a failure here by writing it again."""

import json

import pytest

from ensemblist.graph.node import in_order
from ensemblist.graph.steps import step_types
from ensemblist.registry.store import Registry
from ensemblist_training.comparing.fingerprints import times_seen
from tests.registry.format_1.write import FOLDER, answers_of

STORE = Registry(FOLDER / "models")


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.json")))
def test_a_format_1_registry_answers_as_it_did(name):
    expected = json.loads((FOLDER / f"{name}.json").read_text())
    answers = answers_of(STORE.load_verified(name, STORE.live(name).version), expected["rows"])
    assert answers.keys() == expected["models"].keys()
    for model, stored in expected["models"].items():
        # Another CPU may add in another order.
        assert answers[model]["scores"] == pytest.approx(stored["scores"], rel=1e-9)
        assert answers[model]["labels"] == stored["labels"]


def test_its_fingerprints_still_know_their_rows():
    version = STORE.load("binary")
    matrix = version.encoder.encode(json.loads((FOLDER / "binary.json").read_text())["rows"]).matrix
    # The third row names an unseen city, and the last is empty.
    assert times_seen(version, matrix).tolist() == [1, 1, 0, 1, 1, 1, 1, 1, 0]


def test_it_holds_every_kind_of_step():
    outputs = [out for name in STORE.predictors() for out in STORE.load(name).outputs.values()]
    nodes = in_order(node for output in outputs for node in output.nodes)
    ours = {kind for kind in step_types().values() if kind.__module__.startswith("ensemblist.")}
    assert {type(node.step) for node in nodes if node.step} == ours
