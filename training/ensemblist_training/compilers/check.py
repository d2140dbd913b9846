"""Holding a compiled model to its library's answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ensemblist.arrays import Flags, Matrix
from ensemblist.errors import CompileError
from ensemblist.graph.graft import graft
from ensemblist.graph.node import Node, in_order
from ensemblist.graph.plan import Plan, evaluate
from ensemblist.graph.steps.neighbours import Neighbours
from ensemblist_training.compilers.answers import library_labels, library_scores
from ensemblist_training.compilers.compiled import Compiled
from ensemblist_training.compilers.made_up_rows import mixed_rows, rows_at_thresholds

_N_GIVEN_ROWS = 128
_N_MIXED_ROWS = 32


def check_equal(estimator: Any, compiled: Compiled, matrix: Matrix) -> float:
    """The largest difference from the library, on some of the rows and on made-up ones.

    `matrix` is what the estimator takes: the value of the node that it was compiled on.
    Raises CompileError if the difference is more than rounding, or if a label differs.
    """
    own_input = {compiled.features: Node.input(matrix.shape[1])}
    ends = [graft(end, own_input) for end in compiled.output.nodes]
    given = matrix[:: -(-len(matrix) // _N_GIVEN_ROWS)]
    rows = np.concatenate(
        [given, mixed_rows(matrix, _N_MIXED_ROWS), rows_at_thresholds(ends, given)]
    )
    rows = np.ascontiguousarray(rows, np.float64)
    try:
        expected = library_scores(estimator, rows)
    except ValueError:
        # Some estimators refuse gaps. Any other reason is raised again.
        rows = rows[~np.isnan(rows).any(axis=1)]
        expected = library_scores(estimator, rows)
    defined = ~undefined_rows(ends, rows)
    scores, *labels = Plan(ends).run(rows)
    name = type(estimator).__name__
    expected_labels = library_labels(estimator, rows) if labels else None
    if expected_labels is not None and (labels[0][:, 0] != expected_labels)[defined].any():
        raise CompileError(f"The compiled {name} does not give the same labels as its library.")
    return difference(expected[defined], scores[defined], compiled.tolerance, name)


def difference(expected: Matrix, actual: Matrix, tolerance: float, name: str = "model") -> float:
    """The largest difference. Raises CompileError if it is past the tolerance for their scale."""
    if expected.shape != actual.shape:
        raise CompileError(
            f"The compiled {name} gives {actual.shape[1]} score(s) for a row, "
            f"but its library gives {expected.shape[1]}."
        )
    largest = float(np.abs(expected - actual).max(initial=0.0))
    allowed = tolerance * np.abs(expected).max(initial=0.0)
    if not largest <= allowed:
        raise CompileError(
            f"The compiled {name} differs from its library by {largest:.3g}, where rounding "
            f"explains {allowed:.3g}, so it cannot be published."
        )
    return largest


def undefined_rows(ends: Sequence[Node], matrix: Matrix) -> Flags:
    """Rows to which the library itself has no one answer, because neighbours tie."""
    undefined = np.zeros(len(matrix), bool)
    for node in in_order(ends):
        if isinstance(node.step, Neighbours):
            undefined |= node.step.ties(evaluate(node.inputs[0], matrix))
    return undefined
