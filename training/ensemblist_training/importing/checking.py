"""Holding a whole imported model to its original's answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ensemblist.arrays import Flags, Matrix
from ensemblist.errors import CompileError
from ensemblist.graph.node import Node, Output, in_order
from ensemblist.graph.plan import Plan
from ensemblist.graph.steps.columns import Concatenate, Select
from ensemblist.graph.steps.combiners import Mean
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.formulas import Formulas, Operation
from ensemblist.graph.steps.links import Link
from ensemblist.graph.steps.neighbours import Neighbours
from ensemblist.graph.steps.scaling import Standardize
from ensemblist.graph.steps.trees import Trees
from ensemblist.schema.admission import Admission
from ensemblist_training.compilers.check import difference, undefined_rows
from ensemblist_training.compilers.made_up_rows import mixed_rows
from ensemblist_training.importing.limits import Survey, halfway
from ensemblist_training.importing.original import Original, RefusedError

_N_MIXED_ROWS = 64
_N_JUMPS = 128
_N_NUDGES = 16
_SMOOTH = (Concatenate, Dense, Mean, Select, Standardize)


class Agreement(NamedTuple):
    largest_difference: float
    n_ties: int
    """Rows that were excused, because rounding or a tie between neighbours decides their answer."""


def compare(output: Output, tolerance: float, original: Original, matrix: Matrix) -> Agreement:
    """Raises CompileError unless the scores are equal but for rounding, and the labels are too."""
    try:
        expected, expected_labels = original.scores(matrix), original.labels(matrix)
    except RefusedError as error:
        raise CompileError(
            f"The original refuses a row that its compiled form would answer ({error})."
        ) from error
    scores, *labels = Plan(output.nodes).run(matrix)
    if scores.shape != expected.shape:
        difference(expected, scores, tolerance)
    allowed = tolerance * np.abs(expected).max()
    differs = ~(np.abs(expected - scores) <= allowed).all(axis=1)
    mislabelled = np.zeros(len(matrix), bool)
    if expected_labels is not None:
        predicted = labels[0][:, 0] if labels else scores.argmax(axis=1)
        is_close = scores.max(axis=1) - scores[np.arange(len(matrix)), expected_labels] <= allowed
        mislabelled = (predicted != expected_labels) & (bool(labels) | ~is_close)

    excused = differs | mislabelled
    if excused.any():
        excused[excused] = _hangs_on_a_tie(output.nodes, matrix[excused], tolerance)
    if excused.all():
        excused[:] = False
    largest = difference(expected[~excused], scores[~excused], tolerance)
    if mislabelled[~excused].any():
        raise CompileError("The compiled model gives other labels than its library does.")
    return Agreement(largest, int(excused.sum()))


def made_up_rows(scores: Node, survey: Survey, admission: Admission, given: Matrix) -> Matrix:
    """Rows with each gap, each known and unseen category, and values on either side of a jump."""
    cells = [(slot, np.nan) for slot in survey.columns]
    for slot in survey.columns:
        if len(known := survey.known(slot)):
            cells += [(slot, value) for value in (*known, survey.unseen(slot))]
    mixed = mixed_rows(given, _N_MIXED_ROWS)
    rows = np.concatenate([survey.changed(cells), mixed, _around_jumps(scores, survey, given)])
    return rows[admission.admitted(rows)]


def _around_jumps(scores: Node, survey: Survey, given: Matrix) -> Matrix:
    """Pairs of rows that differ by one float in one cell, and in their answers by much more.

    Halving finds a tree's thresholds and a bin's edges through whatever comes before them.
    """
    numbers = [slot for slot, column in survey.columns.items() if column.is_number]
    if not numbers:
        return given[:0]
    rng = np.random.default_rng(0)
    slots = rng.choice(numbers, _N_JUMPS)
    cells = np.arange(_N_JUMPS), slots
    low = given[rng.integers(len(given), size=_N_JUMPS)]
    high = low.copy()
    low[cells] = np.where(np.isnan(low[cells]), survey.typical[slots], low[cells])
    others = given[rng.integers(len(given), size=_N_JUMPS), slots]
    high[cells] = np.where(np.isnan(others), survey.typical[slots], others)
    plan = Plan([scores])
    (at_low,), (at_high,) = plan.run(low), plan.run(high)
    # After a step that rounds in its own way, a jump has no exact place: stop well short of it.
    is_exact = not _jumps_after_rounding([scores])
    for _ in range(64 if is_exact else 8):
        middle = (low + high) / 2
        if is_exact:
            middle[cells] = halfway(low[cells], high[cells])
        (at_middle,) = plan.run(middle)
        is_below = np.abs(at_middle - at_low).max(axis=1) > np.abs(at_middle - at_high).max(axis=1)
        high[is_below], at_high[is_below] = middle[is_below], at_middle[is_below]
        low[~is_below], at_low[~is_below] = middle[~is_below], at_middle[~is_below]
    return np.concatenate([low, high])


def _jumps_after_rounding(ends: Sequence[Node]) -> list[Node]:
    """The steps that may jump, where their input is the library's only to within rounding."""
    exact: set[Node] = set()
    jumping = []
    for node in in_order(ends):
        step, is_exact = node.step, exact.issuperset(node.inputs)
        # Near 0, the logarithm of a probability's complement magnifies its last digit.
        may_jump = (
            step.function == "log" if isinstance(step, Link) else not isinstance(step, _SMOOTH)
        )
        if isinstance(step, Formulas):
            is_exact &= bool((step.operations <= Operation.BIN).all())
            may_jump = bool(np.isin(step.operations, [Operation.AT_LEAST, Operation.BIN]).any())
        if (may_jump and not is_exact) or isinstance(step, Neighbours):
            jumping.append(node)
        if is_exact and isinstance(step, Formulas | Select | Concatenate | None):
            exact.add(node)
    return jumping


def _hangs_on_a_tie(ends: Sequence[Node], matrix: Matrix, tolerance: float) -> Flags:
    """Rows at which some step jumps if its input moves by no more than rounding."""
    tied = undefined_rows(ends, matrix)
    rng = np.random.default_rng(0)

    def nudged(values: Matrix) -> Matrix:
        # A whole number is a label, a flag or a code, which nothing has rounded.
        signs = rng.choice([-1.0, 1.0], values.shape) * (values % 1 != 0)
        return np.asarray(values + signs * tolerance * np.maximum(np.abs(values), 1.0))

    for node in _jumps_after_rounding(ends):
        assert node.step is not None
        *inputs, value = Plan([*node.inputs, node]).run(matrix)
        least = 0 if isinstance(node.step, Trees) else tolerance**0.5 * np.abs(value).max()
        for _ in range(_N_NUDGES):
            moved = node.step.run(*map(nudged, inputs))
            tied |= (np.abs(moved - value) > least).any(axis=1)
    return tied
