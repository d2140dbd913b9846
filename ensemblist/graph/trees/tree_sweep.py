"""The sweep across trees, for a few rows: one row makes the moves of many small trees together.

Each tree has a lane. A step holds the next move of every tree in a group, as one register for each
part of a move. The row's bins are cut into pages that one instruction can look a register up in.
"""

import numpy as np

from ensemblist.arrays import Floats, Indices, Matrix
from ensemblist.graph.jit import hot, kernel
from ensemblist.graph.trees.bins import bin_rows
from ensemblist.graph.trees.forms import Bytes, Offsets, Table, aligned, empty_bytes, runs, starts
from ensemblist.graph.trees.lanes import REGISTER_BYTES, TABLE_BYTES, load, look_up, store, where
from ensemblist.graph.trees.leaves import add_leaves, start_from
from ensemblist.graph.trees.moves import (
    BOUND,
    CHANGE,
    END_MOVE,
    FIRST_MOVE,
    FIRST_STOP,
    MASK,
    NUMBER,
    ROOT_NUMBER,
    SHIFT,
    Moves,
)

GROUP = 2 * REGISTER_BYTES
MOST_COLUMNS = 128 * TABLE_BYTES  # A page's number is one signed byte.
# The parts of a step, after those of a rule.
_ENTRY, _PAGE = 4, 5
_N_PARTS = 6


def count_steps(moves: Moves) -> Indices:
    """For each group of trees: the most moves that one of them has."""
    n_moves = moves.trees[:, END_MOVE] - moves.trees[:, FIRST_MOVE]
    return np.maximum.reduceat(n_moves, np.arange(0, len(n_moves), GROUP)).astype(np.int32)


def pack_steps(moves: Moves) -> tuple[Indices, Bytes, Offsets]:
    """Each group's number of steps, the steps, and where each tree's stops start.

    A group opens with a step that holds its trees' first numbers and their masks. A tree that has
    no move left changes by zero.
    """
    table, n_steps = moves.trees, count_steps(moves)
    group, lane = np.divmod(np.arange(len(table)), GROUP)
    opening = starts(n_steps + 1)[group]
    steps = np.zeros((n_steps.sum() + len(n_steps), _N_PARTS, GROUP), np.int8)
    steps[opening, 0, lane], steps[opening, 1, lane] = table[:, ROOT_NUMBER], table[:, MASK]

    tree, nth = runs(table[:, END_MOVE] - table[:, FIRST_MOVE])
    move = table[tree, FIRST_MOVE] + nth
    page, entry = np.divmod(moves.columns[move], TABLE_BYTES)
    parts = np.column_stack([moves.rules[move], entry, page])
    steps[opening[tree] + 1 + nth, :, lane[tree]] = parts
    return n_steps, aligned(steps), table[:, FIRST_STOP].astype(np.uint32)


@kernel
def sweep_across_trees(
    features: Table, searches: Floats, n_columns: int, n_steps: Indices, steps: Bytes,
    first_stops: Offsets, stops: Offsets, outputs: Indices, values: Matrix, base: Floats,
    matrix: Matrix, out: Matrix,
) -> None:  # fmt: skip
    start_from(base, out)
    n_pages = max(1, -(-n_columns // TABLE_BYTES))
    bins, numbers = empty_bytes(n_pages * TABLE_BYTES), empty_bytes(len(n_steps) * GROUP)
    cells, ranks, reached = np.empty(1), np.empty(1, np.int32), np.empty(len(outputs), np.uint32)
    for row in range(len(matrix)):
        bin_rows(matrix[row : row + 1], features, searches, cells, ranks, bins, np.int64(1))
        _make_moves(n_steps, steps, bins, n_pages, numbers)
        for tree in range(len(reached)):
            reached[tree] = stops[first_stops[tree] + np.uint8(numbers[tree])]
        add_leaves(reached, np.int64(1), outputs, values, out[row : row + 1])


@hot
def _make_moves(n_steps: Indices, steps: Bytes, bins: Bytes, n_pages: int, numbers: Bytes) -> None:
    def part(at: int, which: int) -> Bytes:
        return load(steps, at + which * GROUP, REGISTER_BYTES)

    def moved(held: Bytes, mask: Bytes, at: int) -> Bytes:
        entry = part(at, _ENTRY)
        found = look_up(load(bins, 0, TABLE_BYTES), entry)
        for page in range(1, n_pages):
            on_page = look_up(load(bins, page * TABLE_BYTES, TABLE_BYTES), entry)
            found = where(part(at, _PAGE) == page, on_page, found)
        in_range = found + part(at, SHIFT) <= part(at, BOUND)
        return where(in_range & (held & mask == part(at, NUMBER)), held + part(at, CHANGE), held)

    at = 0
    for group in range(len(n_steps)):
        a, mask_a = part(at, 0), part(at, 1)
        b, mask_b = part(at + REGISTER_BYTES, 0), part(at + REGISTER_BYTES, 1)
        for _ in range(n_steps[group]):
            at += _N_PARTS * GROUP
            a, b = moved(a, mask_a, at), moved(b, mask_b, at + REGISTER_BYTES)
        at += _N_PARTS * GROUP
        store(numbers, group * GROUP, a)
        store(numbers, group * GROUP + REGISTER_BYTES, b)
