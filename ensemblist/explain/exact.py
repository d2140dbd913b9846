"""Exact contributions, for an output that is a weighted sum of trees and of features."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from ensemblist.arrays import Floats, Integers, Matrix
from ensemblist.explain.sources import source_columns
from ensemblist.explain.tree_shap import TreeShap
from ensemblist.graph.jit import kernel
from ensemblist.graph.node import Node, in_order
from ensemblist.graph.plan import Plan
from ensemblist.graph.steps.columns import Concatenate, Select
from ensemblist.graph.steps.combiners import Mean
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.scaling import Standardize
from ensemblist.graph.steps.trees import Trees
from ensemblist.schema.columns import Schema

_SECONDS_PER_TREE_STEP = 3e-9
_SECONDS_PER_FEATURE = 2e-8


def _unselect(node: Node, step: Select, weights: Matrix) -> list[Matrix]:
    summed = np.zeros((node.inputs[0].width, weights.shape[1]))
    np.add.at(summed, step.columns, weights)
    return [summed]


# For each linear step: from the weights of its outputs in some sums, those of its inputs.
_LINEAR: dict[type, Callable[[Node, Any, Matrix], list[Matrix]]] = {
    Concatenate: lambda node, _, weights: np.split(
        weights, np.cumsum([source.width for source in node.inputs[:-1]], dtype=int)
    ),
    Dense: lambda _, step, weights: [step.weights @ weights],
    Mean: lambda _, step, weights: [weights * w / step.weights.sum() for w in step.weights],
    Select: _unselect,
    Standardize: lambda _, step, weights: [weights / step.scales[:, None]],
}


def _terms(end: Node) -> dict[Node, Matrix]:
    """The nodes that `end` is linear in, each with weights of (its width, the end's width)."""
    terms = {end: np.eye(end.width)}
    for node in reversed(in_order([end])):
        if node in terms and type(node.step) in _LINEAR:
            parts = _LINEAR[type(node.step)](node, node.step, terms.pop(node))
            for source, weights in zip(node.inputs, parts, strict=True):
                terms[source] = terms.get(source, 0.0) + weights
    return {node: weights for node, weights in terms.items() if weights.any()}


class _Term(NamedTuple):
    features: Node
    trees: TreeShap | None
    """None where the features themselves are weighted."""
    weights: Matrix
    expected: Floats


class ExactSum:
    """TreeSHAP for the trees; for a feature, its weight times its distance from its mean.

    A feature that reads two columns gives half of its contribution to each.
    """

    def __init__(
        self,
        end: Node,
        terms: dict[Node, Matrix],
        sources: dict[Node, Integers],
        background: Matrix,
    ) -> None:
        self._sources = sources
        self._plan = Plan([end, *sources])
        self._terms = []
        self._base, *means = (value.mean(axis=0) for value in Plan([end, *terms]).run(background))
        for (node, weights), mean in zip(terms.items(), means, strict=True):
            trees = TreeShap(node.step) if isinstance(node.step, Trees) else None
            expected = trees.expected if trees else mean
            self._base += (expected - mean) @ weights
            self._terms.append(_Term(_features_of(node), trees, weights, expected))
        kinds = {"tree_shap" if term.trees else "linear" for term in self._terms}
        self.name = "_and_".join(sorted(kinds, reverse=True))
        self.seconds_per_row = sum(
            term.features.width * _SECONDS_PER_FEATURE
            + (term.trees.work(term.weights[:, 0]) * _SECONDS_PER_TREE_STEP if term.trees else 0)
            for term in self._terms
        )

    @classmethod
    def of(cls, end: Node, schema: Schema, background: Matrix) -> Self | None:
        """None unless `end` is such a sum."""
        terms = _terms(end)
        features = dict.fromkeys(map(_features_of, terms))
        if not terms or any(isinstance(node.step, Trees | Dense) for node in in_order(features)):
            return None
        sources = {}
        for node in features:
            if (columns := source_columns(node, schema, background)) is None:
                return None
            sources[node] = columns
        return cls(end, terms, sources, background)

    def explain(self, matrix: Matrix, output_idx: Integers, out: Matrix) -> Floats:
        """Fill `out` with each row's contributions and then its base; return its output."""
        outputs, *values = self._plan.run(matrix)
        features = dict(zip(self._sources, values, strict=True))
        out[:, -1] = self._base[output_idx]
        for term in self._terms:
            weights = term.weights.T.take(output_idx, axis=0)
            if term.trees:
                by_feature = term.trees.values(features[term.features], weights)
            else:
                distances = features[term.features] - term.expected
                # A feature that has no weight may be missing.
                by_feature = np.where(weights == 0, 0.0, distances * weights)
            first, last = self._sources[term.features]
            _add_to_columns(by_feature, first, last, out)
        return outputs[np.arange(len(matrix)), output_idx]


@kernel
def _add_to_columns(by_feature: Matrix, first: Integers, last: Integers, out: Matrix) -> None:
    for row in range(len(out)):
        for i in range(len(first)):
            out[row, first[i]] += by_feature[row, i] / 2
            out[row, last[i]] += by_feature[row, i] / 2


def _features_of(term: Node) -> Node:
    return term.inputs[0] if isinstance(term.step, Trees) else term
