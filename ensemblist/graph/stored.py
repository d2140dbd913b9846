"""A graph's stored form: JSON for the wiring, and named arrays."""

from collections.abc import Mapping
from typing import Any

import msgspec
from numpy.typing import NDArray

from ensemblist.graph.node import Node, Output, in_order, require
from ensemblist.graph.steps import step_types

Arrays = dict[str, NDArray[Any]]


class StoredStep(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: str
    inputs: list[int]
    """Node numbers: 0 is the graph's input, and n is the output of the nth step."""
    settings: dict[str, Any] = {}


class StoredGraph(msgspec.Struct, frozen=True):
    steps: list[StoredStep]
    outputs: dict[str, list[int]]
    """Each model's node numbers: its scores and, where it has its own, its labels."""


def store(outputs: Mapping[str, Output]) -> tuple[StoredGraph, Arrays]:
    """The arrays are named `<node number>.<field>`."""
    numbers: dict[Node, int] = {}
    steps: list[StoredStep] = []
    arrays: Arrays = {}
    for node in in_order(node for output in outputs.values() for node in output.nodes):
        number = numbers[node] = 0 if node.step is None else len(steps) + 1
        if node.step is not None:
            settings = node.step.field_values()
            arrays |= {f"{number}.{name}": settings.pop(name) for name in node.step.layouts()}
            inputs = [numbers[source] for source in node.inputs]
            steps.append(StoredStep(type(node.step).__name__, inputs, settings))
    ends = {name: [numbers[node] for node in output.nodes] for name, output in outputs.items()}
    return StoredGraph(steps, ends), arrays


def restore(graph: StoredGraph, arrays: Arrays, input_width: int) -> dict[str, Output]:
    """Rebuild a graph, trusting nothing. Damage raises KeyError, TypeError or ValueError."""
    kinds = step_types()
    nodes = {0: Node.input(input_width)}
    for number, stored in enumerate(graph.steps, start=1):
        kind = kinds[stored.kind]
        types = kind.field_types()
        values = {key: msgspec.convert(value, types[key]) for key, value in stored.settings.items()}
        for name, layout in kind.layouts().items():
            values[name] = array = arrays[f"{number}.{name}"]
            require(array.dtype == layout.dtype, f"{name} to be {layout.dtype.__name__}")
        nodes[number] = kind(**values)(*(nodes[source] for source in stored.inputs))
    return {name: Output(*(nodes[end] for end in ends)) for name, ends in graph.outputs.items()}
