"""What a compiler gives back, and the pieces that several compilers share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ensemblist.arrays import Floats, Indices, Integers
from ensemblist.errors import CompileError
from ensemblist.graph.node import Node, Output
from ensemblist.graph.steps.combiners import Mean
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.links import Link
from ensemblist.graph.steps.votes import ArgMax, Vote

# How far an answer may be from the library's, as a share of the answers' scale.
DOUBLE_PRECISION = 1e-9
SINGLE_PRECISION = 1e-5


@dataclass(frozen=True)
class Compiled:
    """An estimator's methods, as nodes."""

    scores: Node
    """`predict_proba`, or a regression's `predict`. Without probabilities, the label one-hot."""
    labels: Node | None = None
    """The class's index, only where that can differ from the first likeliest class."""
    margins: Node | None = None
    """`decision_function`, where the estimator has one."""
    has_probabilities: bool = True
    tolerance: float = DOUBLE_PRECISION
    features: Node | None = None
    """What it was compiled on; `compile_estimator` fills this in."""

    @classmethod
    def of_labels(cls, labels: Node, n_classes: int, margins: Node | None = None) -> Self:
        """A classifier that gives no probabilities."""
        return cls(Vote(np.ones(1), n_classes)(labels), labels, margins, has_probabilities=False)

    @property
    def output(self) -> Output:
        return Output(self.scores, self.labels)

    @property
    def predicted(self) -> Node:
        """A classifier's answer: the class's index."""
        return self.labels or ArgMax()(self.scores)


MemberCompiler = Callable[[Any, Indices | None], Compiled]
"""Compiles a wrapper's member on the given columns of the wrapper's input, or on all of them."""


def refusal(estimator: Any, what: str, advice: str) -> CompileError:
    return CompileError(f"{type(estimator).__name__} cannot be compiled with {what}. {advice}")


def probabilities(log_odds: Node) -> Node:
    """Every class's probability, from one column of log-odds or from one for each class."""
    return Link("two_classes" if log_odds.width == 1 else "softmax")(log_odds)


def with_complement(probability: Node) -> Node:
    """Both classes' probabilities, from the second's."""
    return Dense(np.array([[-1.0, 1.0]]), np.array([1.0, 0.0]))(probability)


def rescaled(node: Node, factors: float | Floats, offsets: float | Floats = 0.0) -> Node:
    """`x * factors + offsets`, for a few columns of scores."""
    ones = np.ones(node.width)
    return Dense(np.diag(ones * factors), ones * offsets)(node)


def among_classes(scores: Node, class_idx: Integers, n_classes: int) -> Node:
    """The scores of a member that saw only some classes, with zeros for the others."""
    if len(class_idx) == n_classes:
        return scores
    return Dense(np.eye(n_classes)[class_idx], np.zeros(n_classes))(scores)


def mean(nodes: Sequence[Node]) -> Node:
    return nodes[0] if len(nodes) == 1 else Mean(np.ones(len(nodes)))(*nodes)
