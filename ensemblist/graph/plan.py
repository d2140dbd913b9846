"""Running a graph."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from functools import partial
from math import ceil
from operator import itemgetter
from time import perf_counter
from typing import Any

import numpy as np

from ensemblist.arrays import Matrix
from ensemblist.graph.node import Node, in_order
from ensemblist.graph.threads import batch_threads

# Rows go through the whole graph a block at a time, so that memory does not grow with the batch.
BLOCK_ROWS = 16_384
BLOCK_CELLS = 1 << 21
_LEAST_ROWS_A_THREAD = 2048

# Overflow and NaN are ordinary values here. NumPy keeps its settings in a context variable, and
# entering a ready context is several times quicker than `np.errstate`.
_QUIET = Context()
_QUIET.run(np.seterr, all="ignore")


class Plan:
    """The steps that some nodes need, in order. A step that they share runs once."""

    def __init__(self, ends: Sequence[Node]) -> None:
        nodes = in_order(ends)
        (self.input_width,) = {node.width for node in nodes if node.step is None}
        self._steps = {node: node.step for node in nodes if node.step is not None}
        slots = dict.fromkeys(nodes, 0) | {node: i for i, node in enumerate(self._steps, start=1)}
        self._ends = [slots[node] for node in ends]
        last_reader = {slots[source]: node for node in self._steps for source in node.inputs}
        for end in self._ends:
            last_reader.pop(end, None)
        self._calls = []
        for node, step in self._steps.items():
            sources = [slots[source] for source in node.inputs]
            done_with = [slot for slot in sources if last_reader.get(slot) is node]
            # One source is taken as a slice, so that the getter always gives a sequence.
            one = slice(sources[0], sources[0] + 1)
            gather = itemgetter(*sources) if len(sources) > 1 else itemgetter(one)
            self._calls.append((step.run, gather, done_with))
        widest = max(1, *(node.width for node in nodes))
        self._block_rows = max(1, min(BLOCK_ROWS, BLOCK_CELLS // widest))
        self._small_batch = min(self._block_rows, 2 * _LEAST_ROWS_A_THREAD)

    def run(self, matrix: Matrix) -> list[Matrix]:
        """The value of each end. A large batch is shared among threads."""
        n_rows, width = matrix.shape
        if width != self.input_width:
            raise ValueError(f"The graph takes {self.input_width} columns, not {width}.")
        if n_rows <= self._small_batch:
            return _QUIET.copy().run(self._run_block, matrix, self._calls)
        return self._run_blocks(matrix, self._calls, batch_threads())

    def run_timed(self, matrix: Matrix) -> tuple[list[Matrix], dict[Node, float]]:
        """The value of each end, and the seconds that each step took, on the calling thread."""
        if matrix.shape[1] != self.input_width:
            raise ValueError(f"The graph takes {self.input_width} columns, not {matrix.shape[1]}.")
        seconds = dict.fromkeys(self._steps, 0.0)

        def timed(node: Node, run: Callable[..., Matrix], *inputs: Matrix) -> Matrix:
            start = perf_counter()
            value = run(*inputs)
            seconds[node] += perf_counter() - start
            return value

        calls = [
            (partial(timed, node, run), gather, done_with)
            for node, (run, gather, done_with) in zip(self._steps, self._calls, strict=True)
        ]
        return self._run_blocks(matrix, calls, n_threads=1), seconds

    def _run_blocks(self, matrix: Matrix, calls: list[Any], n_threads: int) -> list[Matrix]:
        def run_block(block: Matrix) -> list[Matrix]:
            return _QUIET.copy().run(self._run_block, block, calls)

        n_threads = max(1, min(n_threads, len(matrix) // _LEAST_ROWS_A_THREAD))
        n_blocks = n_threads * ceil(len(matrix) / (n_threads * self._block_rows))
        if n_blocks <= 1:
            return run_block(matrix)
        blocks = np.array_split(matrix, n_blocks)
        # A pool for each batch costs little beside its work, and no thread outlives a fork.
        with ThreadPoolExecutor(n_threads) as pool:
            done = list(pool.map(run_block, blocks) if n_threads > 1 else map(run_block, blocks))
        return [np.concatenate(parts) for parts in zip(*done, strict=True)]

    def _run_block(self, matrix: Matrix, calls: list[Any]) -> list[Matrix]:
        values: list[Any] = [np.ascontiguousarray(matrix, np.float64)]
        for run, gather, done_with in calls:
            values.append(np.ascontiguousarray(run(*gather(values)), np.float64))
            for slot in done_with:
                values[slot] = None
        return [values[end] for end in self._ends]


def evaluate(node: Node, matrix: Matrix) -> Matrix:
    """One node's value, for callers that need it once."""
    return Plan([node]).run(np.asarray(matrix))[0]
