"""Adding up the leaves that rows have reached.

Every loop ends here, and each output takes its trees one by one in the same order, so a row's
answer is the same to the last bit whatever batch it comes in.
"""

import numpy as np

from ensemblist.arrays import Floats, Indices, Matrix
from ensemblist.graph.jit import inlined
from ensemblist.graph.trees.cuts import Offsets
from ensemblist.graph.trees.lanes import load, store


@inlined
def start_from(base: Floats, n_rows: int) -> Matrix:
    out = np.empty((n_rows, len(base)))
    for row in range(n_rows):
        for k in range(len(base)):
            out[row, k] = base[k]
    return out


@inlined
def add_leaves(
    reached: Offsets, stride: int, first_output: Indices, values: Matrix, out: Matrix
) -> None:
    """`reached[tree * stride + row]` is where that row's leaf starts in `values.flat`."""

    def add(start: int, stop: int, done: int, n_lanes: int) -> int:
        """Add these trees' values from `done` on, `n_lanes` at a time, and count what is done."""
        while done + n_lanes <= values.shape[1]:
            for row in range(len(out)):
                cell = row * out.shape[1] + first_output[start] + done
                total = load(out, cell, n_lanes)
                for tree in range(start, stop):
                    leaf = reached[np.uint64(tree * stride + row)]
                    total = total + load(values, leaf + done, n_lanes)
                store(out, cell, total)
            done += n_lanes
        return done

    start = 0
    while start < len(first_output):
        stop = start + 1
        while stop < len(first_output) and first_output[stop] == first_output[start]:
            stop += 1
        done = add(start, stop, 0, 32)
        done = add(start, stop, done, 8)
        done = add(start, stop, done, 2)
        add(start, stop, done, 1)
        start = stop
