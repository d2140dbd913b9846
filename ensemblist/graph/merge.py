"""Joining separately compiled models into one graph, in which equal work stands once."""

import hashlib
from collections.abc import Hashable, Mapping

from ensemblist.graph.node import Node, Output, Step, in_order


def merge(outputs: Mapping[str, Output]) -> dict[str, Output]:
    """The same models, sharing each node that computes the same thing from the same input."""
    by_content: dict[Hashable, Node] = {}
    merged: dict[Node, Node] = {}
    for node in in_order(node for output in outputs.values() for node in output.nodes):
        inputs = tuple(merged[source] for source in node.inputs)
        content = (node.step and _content(node.step), inputs)
        merged[node] = by_content.setdefault(content, Node(node.step, inputs, node.width))
    return {name: Output(*map(merged.__getitem__, out.nodes)) for name, out in outputs.items()}


def _content(step: Step) -> Hashable:
    arrays = step.layouts()
    return type(step), *(
        (value.shape, hashlib.sha256(value).digest()) if name in arrays else repr(value)
        for name, value in step.field_values().items()
    )
