"""The sweep: hundreds of rows go through a tree together, one byte a row, all in registers.

Number the leaves, and call each split by its rightmost leaf. All rows start at the root's number.
Then take the splits, parents first. Each is one move: rows that hold its number, and whose bin
lies in its range, take its left child's number. A row that goes right already has the right one.

            a <= 4  (3)                                rows     p   q   r
           /           \\                               a        2   9   1
      b <= 7  (1)     c <= 0  (3)                      b        8   3   5
      /     \\          /     \\                         c        0   0   6
     0       1        2       3
                                        start                   3   3   3
                                        3 -> 1 where a <= 4     1   3   1
                                        1 -> 0 where b <= 7     1   3   0
                                        3 -> 2 where c <= 0     1   2   0

Every row meets every split, but one instruction serves up to 64 rows. A categorical split is one
move for each run of codes. In an oblivious tree a level's splits are alike, so one move serves
them all, whatever number a row holds. In a large tree the sweep stops where few rows pass, and
the walk goes on from there.
"""

import numpy as np

from ensemblist.arrays import Floats, Indices, Matrix
from ensemblist.graph.jit import inlined, kernel
from ensemblist.graph.trees.bins import Bytes, bin_rows
from ensemblist.graph.trees.cuts import Offsets, Table, Words
from ensemblist.graph.trees.lanes import REGISTER_BYTES, load, repeat, store, where
from ensemblist.graph.trees.leaves import add_leaves, start_from
from ensemblist.graph.trees.walk import read_keys, walk

# Eight registers of rows keep the CPU busy; a small batch, or the end of one, takes fewer.
WIDE = 8 * REGISTER_BYTES
NARROW = 64
_TREES_AT_ONCE = 16

# What the numbers that a tree's rows end with stand for.
LEAVES_IN_A_ROW, LEAVES, SLOTS = range(3)


@kernel
def sweep(
    matrix: Matrix, features: Table, searches: Words, trees: Table, moves: Table, stops: Offsets,
    span: int, readings: Table, nodes: Words, first_output: Indices, values: Matrix, base: Floats,
) -> Matrix:  # fmt: skip
    """Answer `span` rows at a time. The arguments are those of a `Sweep`, then of its `Walk`."""
    out = start_from(base, len(matrix))
    stride = (min(span, len(matrix)) + NARROW - 1) // NARROW * NARROW
    n_columns, n_keys = 0, 0
    for i in range(len(features)):
        n_columns += features[i, 4]
    for tree in range(len(trees)):
        if trees[tree, 5] == SLOTS:
            n_keys = len(readings) + 1
    bins = _aligned_bytes(n_columns * stride + WIDE)
    numbers = _aligned_bytes(WIDE)
    keys = np.empty(n_keys * stride, np.uint64)
    waiting = np.empty(WIDE, np.uint32)
    # The odd length keeps the trees' rows from sharing a few sets of the cache.
    pitch = stride + 16
    reached = np.empty(_TREES_AT_ONCE * pitch, np.uint32)

    for first_row in range(0, len(matrix), span):
        rows = matrix[first_row : first_row + span]
        bin_rows(rows, features, searches, bins, stride)
        if n_keys:
            read_keys(rows, readings, keys)
        for first_tree in range(0, len(trees), _TREES_AT_ONCE):
            outputs = first_output[first_tree : first_tree + _TREES_AT_ONCE]
            for i in range(len(outputs)):
                tree = first_tree + i
                first_stop, ending = trees[tree, 4], trees[tree, 5]
                row = 0
                while row < len(rows):
                    if len(rows) - row > WIDE // 2:
                        n = _move(trees, tree, moves, bins, stride, row, numbers, WIDE)
                    else:
                        n = _move(trees, tree, moves, bins, stride, row, numbers, NARROW)
                    n = min(n, stride - row)
                    at = reached[i * pitch + row : i * pitch + row + n]
                    if ending == LEAVES_IN_A_ROW:
                        first, width = stops[first_stop], np.uint32(values.shape[1])
                        for r in range(n):
                            at[r] = first + np.uint8(numbers[r]) * width
                    else:
                        at = at[: len(rows) - row]
                        for r in range(len(at)):
                            at[r] = stops[np.uint64(first_stop + np.uint8(numbers[r]))]
                    if ending == SLOTS:
                        walk(nodes, keys[row * n_keys :], n_keys, at, waiting)
                    row += n
            add_leaves(reached, pitch, outputs, values, out[first_row : first_row + span])
    return out


@inlined
def _move(
    trees: Table, tree: int, moves: Table, bins: Bytes, stride: int, row: int, numbers: Bytes,
    n_lanes: int,
) -> int:  # fmt: skip
    """Sweep `n_lanes` rows through one tree, and leave in `numbers` where they stopped."""
    first, stop, start, is_oblivious = (
        trees[tree, 0],
        trees[tree, 1],
        trees[tree, 2],
        trees[tree, 3],
    )
    held = repeat(np.int8(start), n_lanes)
    for move in range(np.uint32(first), np.uint32(stop)):
        column = load(bins, moves[move, 0] * stride + row, n_lanes)
        shift, bound, number, change = _bytes_of(moves[move, 1])
        in_range = column + shift <= bound
        if is_oblivious:
            held = where(in_range, held + change, held)
        else:
            held = where(in_range & (held == number), held + change, held)
    store(numbers, 0, held)
    return n_lanes


@inlined
def _bytes_of(word: int) -> tuple[np.int8, np.int8, np.int8, np.int8]:
    return np.int8(word), np.int8(word >> 8), np.int8(word >> 16), np.int8(word >> 24)


@inlined
def _aligned_bytes(size: int) -> Bytes:
    """Starting on a cache line, since a load across two lines costs double."""
    spare = np.empty(size + 64, np.int8)
    return spare[-np.int64(spare.ctypes.data) & 63 :]
