"""The promise to users who keep a registry: never mend a failure here by writing it again."""

import json

import pytest

from ensemblist.graph.node import in_order
from ensemblist.graph.steps import step_types
from ensemblist.registry.store import Registry
from tests.registry.format_1.write import FOLDER, answers_of

STORE = Registry(FOLDER / "models")


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.json")))
def test_a_format_1_registry_answers_as_it_did(name):
    expected = json.loads((FOLDER / f"{name}.json").read_text())
    answers = answers_of(STORE.load_verified(name, STORE.live(name).version), expected["rows"])
    # Another CPU may add in another order.
    assert answers == {
        model: {part: pytest.approx(values, rel=1e-9) for part, values in parts.items()}
        for model, parts in expected["models"].items()
    }


def test_it_holds_every_kind_of_step():
    outputs = [out for name in STORE.predictors() for out in STORE.load(name).outputs.values()]
    nodes = in_order(node for output in outputs for node in output.nodes)
    ours = {kind for kind in step_types().values() if kind.__module__.startswith("ensemblist.")}
    assert {type(node.step) for node in nodes if node.step} == ours
