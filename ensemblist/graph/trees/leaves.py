"""Adding up the leaves that rows have reached.

Every loop ends here, and each output takes its trees one by one in the same order, so a row's
answer is the same to the last bit whatever batch it comes in.
"""

from typing import Any

import numpy as np

from ensemblist.arrays import Floats, Indices, Matrix
from ensemblist.graph.jit import hot
from ensemblist.graph.trees.forms import Offsets
from ensemblist.graph.trees.lanes import load, store


@hot
def start_from(base: Floats, out: Matrix) -> None:
    for row in range(len(out)):
        for k in range(len(base)):
            out[row, k] = base[k]


@hot
def add_leaves(reached: Offsets, pitch: int, outputs: Indices, values: Matrix, out: Matrix) -> None:
    """`reached[tree * pitch + row]` is where that row's leaf starts in `values.flat`.

    `outputs` is each tree's first output, in rising order.
    """
    start = 0
    while start < len(outputs):
        stop = len(outputs) if outputs[start] == outputs[-1] else start + 1
        while stop < len(outputs) and outputs[stop] == outputs[start]:
            stop += 1
        leaves, first = reached[start * pitch :], outputs[start]
        done = _add(leaves, pitch, stop - start, values, 0, out, first, 8)
        done = _add(leaves, pitch, stop - start, values, done, out, first, 2)
        _add(leaves, pitch, stop - start, values, done, out, first, 1)
        start = stop


@hot
def _add(
    reached: Offsets, pitch: int, n_trees: int, values: Matrix, done: int, out: Matrix, first: int,
    n_lanes: int,
) -> int:  # fmt: skip
    """Add the leaves' values from `done` on, `n_lanes` at a time, and count what is done."""
    stop: int = values.shape[1] - (values.shape[1] - done) % n_lanes
    n_rows, step = out.shape

    def leaf(tree: int, row: int, k: int) -> Any:
        return load(values, reached[np.uint64(tree * pitch + row)] + k, n_lanes)

    # Each addition waits for the one before, so four rows' sums are kept going at once.
    for row in range(0, n_rows - 3 if done < stop else 0, 4):
        for k in range(done, stop, n_lanes):
            cell = row * step + first + k
            a, b = load(out, cell, n_lanes), load(out, cell + step, n_lanes)
            c, d = load(out, cell + 2 * step, n_lanes), load(out, cell + 3 * step, n_lanes)
            for tree in range(n_trees):
                a, b = a + leaf(tree, row, k), b + leaf(tree, row + 1, k)
                c, d = c + leaf(tree, row + 2, k), d + leaf(tree, row + 3, k)
            store(out, cell, a)
            store(out, cell + step, b)
            store(out, cell + 2 * step, c)
            store(out, cell + 3 * step, d)
    for row in range(n_rows & -4, n_rows):
        for k in range(done, stop, n_lanes):
            total = load(out, row * step + first + k, n_lanes)
            for tree in range(n_trees):
                total = total + leaf(tree, row, k)
            store(out, row * step + first + k, total)
    return stop
