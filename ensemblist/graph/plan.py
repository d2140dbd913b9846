"""Running a graph."""

from collections.abc import Callable, Sequence
from contextvars import Context
from functools import partial
from math import ceil
from operator import itemgetter
from time import perf_counter
from typing import Any

import numpy as np

from ensemblist.arrays import Matrix
from ensemblist.graph.node import Node, in_order
from ensemblist.graph.threads import batch_threads, thread_pool

# Rows go through the whole graph a block at a time, so that memory does not grow with the batch
# and what one step writes is still in the cache for the next. Deep trees gain from many rows.
BLOCK_ROWS = 16_384
BLOCK_CELLS = 1 << 18
_SWEEP_ROWS = 512
"""The tree loops are quickest on multiples of this."""
_LEAST_ROWS_A_THREAD = 2048

# Overflow and NaN are ordinary values here. NumPy keeps its settings in a context variable, and
# entering a ready context is several times quicker than `np.errstate`.
_QUIET = Context()
_QUIET.run(np.seterr, all="ignore")
_contiguous, _FLOAT = np.ascontiguousarray, np.dtype(np.float64)

Getter = Callable[[list[Matrix]], Sequence[Matrix]]
Call = tuple[Callable[..., Matrix], Getter, list[int]]
"""A step's `run`, how to get its inputs from the values so far, and the values it reads last."""


class Plan:
    """The steps that some nodes need, in order. A step that they share runs once."""

    def __init__(self, ends: Sequence[Node]) -> None:
        nodes = in_order(ends)
        (self.input_width,) = {node.width for node in nodes if node.step is None}
        self._steps = {node: node.step for node in nodes if node.step is not None}
        slots = dict.fromkeys(nodes, 0) | {node: i for i, node in enumerate(self._steps, start=1)}
        last_reader = {source: node for node in self._steps for source in node.inputs}
        kept = {*ends, *(node for node in nodes if node.step is None)}
        self._calls: list[Call] = [
            (
                step.run,
                _getter([slots[source] for source in node.inputs]),
                [slots[s] for s in node.inputs if last_reader[s] is node and s not in kept],
            )
            for node, step in self._steps.items()
        ]
        self._get_ends = _getter([slots[end] for end in ends])
        widest = max([1, *(node.width for node in self._steps)])
        self._block_rows = max(1, min(BLOCK_ROWS, BLOCK_CELLS // widest))
        self._small_batch = min(self._block_rows, 2 * _LEAST_ROWS_A_THREAD - 1)

    def run(self, matrix: Matrix) -> Sequence[Matrix]:
        """The value of each end. A large batch is shared among threads."""
        n_rows, width = matrix.shape
        if n_rows <= self._small_batch and width == self.input_width:
            return _QUIET.copy().run(_run_block, self._calls, self._get_ends, matrix)
        most_threads = n_rows // _LEAST_ROWS_A_THREAD
        n_threads = min(most_threads, batch_threads()) if most_threads > 1 else 1
        return self._run_blocks(self._calls, matrix, n_threads)

    def run_timed(self, matrix: Matrix) -> tuple[Sequence[Matrix], dict[Node, float]]:
        """The value of each end, and the seconds that each step took, on the calling thread."""
        seconds = dict.fromkeys(self._steps, 0.0)

        def timed(node: Node, run: Callable[..., Matrix], *inputs: Matrix) -> Matrix:
            start = perf_counter()
            value = run(*inputs)
            seconds[node] += perf_counter() - start
            return value

        calls: list[Call] = [
            (partial(timed, node, run), get_inputs, done_with)
            for node, (run, get_inputs, done_with) in zip(self._steps, self._calls, strict=True)
        ]
        return self._run_blocks(calls, matrix, n_threads=1), seconds

    def _run_blocks(self, calls: list[Call], matrix: Matrix, n_threads: int) -> Sequence[Matrix]:
        n_rows, width = matrix.shape
        if width != self.input_width:
            raise ValueError(f"The graph takes {self.input_width} columns, not {width}.")

        def run_block(block: Matrix) -> Sequence[Matrix]:
            return _QUIET.copy().run(_run_block, calls, self._get_ends, block)

        n_blocks = n_threads * ceil(n_rows / (n_threads * self._block_rows))
        if n_blocks <= 1:
            return run_block(matrix)
        size = ceil(n_rows / n_blocks)
        if size > _SWEEP_ROWS:
            size += -size % _SWEEP_ROWS
        blocks = [matrix[start : start + size] for start in range(0, n_rows, size)]
        with thread_pool(n_threads) as pool:
            done = list(pool.map(run_block, blocks) if n_threads > 1 else map(run_block, blocks))
        return [np.concatenate(parts) for parts in zip(*done, strict=True)]


def _run_block(calls: list[Call], get_ends: Getter, matrix: Matrix) -> Sequence[Matrix]:
    values: list[Any] = [_contiguous(matrix, _FLOAT)]
    for run, get_inputs, done_with in calls:
        values.append(_contiguous(run(*get_inputs(values)), _FLOAT))
        for slot in done_with:
            values[slot] = None
    return get_ends(values)


def _getter(slots: list[int]) -> Getter:
    # A lone slot is taken as a slice, so that this too gives a sequence.
    return itemgetter(*slots) if len(slots) > 1 else itemgetter(slice(slots[0], slots[0] + 1))


def evaluate(node: Node, matrix: Matrix) -> Matrix:
    """One node's value, for callers that need it once."""
    return Plan([node]).run(np.asarray(matrix))[0]
