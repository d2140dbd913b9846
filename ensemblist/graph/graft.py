"""Moving a graph onto other inputs."""

from collections.abc import Mapping

from ensemblist.graph.node import Node, in_order


def graft(end: Node, sources: Mapping[Node | None, Node]) -> Node:
    """`end`, with each key of `sources` replaced by its value. None stands for the input."""
    moved: dict[Node, Node] = {}
    for node in in_order([end]):
        if node.step is None:
            moved[node] = sources.get(None, node)
        else:
            inputs = tuple(moved[source] for source in node.inputs)
            moved[node] = sources.get(node) or Node(node.step, inputs, node.width)
    return moved[end]
