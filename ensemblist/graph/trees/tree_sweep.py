"""The sweep across trees, for a few rows: one row makes the moves of many small trees together.

Each tree has a lane. A step holds the next move of every tree in a group, as one register for each
part of a move. The row's bins are cut into pages that one instruction can look a register up in.
"""

from typing import Any

import numpy as np

from ensemblist.arrays import Floats, Indices, Integers, Matrix
from ensemblist.graph.jit import brief_kernel, hot, kernel
from ensemblist.graph.trees.bins import bin_rows
from ensemblist.graph.trees.forms import Bytes, ByteTable, Offsets, Table, empty_bytes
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
    """For each group: the most moves that one of its trees has. Long trees are grouped together."""
    n_moves = moves.trees[:, END_MOVE] - moves.trees[:, FIRST_MOVE]
    return np.sort(n_moves)[::-GROUP].copy()


def pack_steps(moves: Moves) -> tuple[Indices, Bytes, Table]:
    """Each group's number of steps, the steps, and each tree's lane and first stop.

    A group opens with a step that holds its trees' first numbers and their masks. A tree that has
    no move left changes by zero.
    """
    table, n_steps = moves.trees, count_steps(moves)
    lanes = np.argsort(np.argsort(table[:, FIRST_MOVE] - table[:, END_MOVE]))
    openings = np.append(0, np.cumsum(n_steps + 1))
    steps = _lay_out_steps(table, moves.columns, moves.rules, lanes, openings)
    return n_steps, steps, np.column_stack([lanes, table[:, FIRST_STOP]]).astype(np.int32)


@kernel
def _lay_out_steps(
    trees: Table, columns: Offsets, rules: ByteTable, lanes: Integers, openings: Integers
) -> Bytes:
    steps = empty_bytes(openings[-1] * _N_PARTS * GROUP)
    steps.fill(0)
    for i in range(len(trees)):
        at = openings[lanes[i] // GROUP] * _N_PARTS * GROUP + lanes[i] % GROUP
        steps[at], steps[at + GROUP] = trees[i, ROOT_NUMBER], trees[i, MASK]
        for move in range(trees[i, FIRST_MOVE], trees[i, END_MOVE]):
            at += _N_PARTS * GROUP
            for part in range(_ENTRY):
                steps[at + part * GROUP] = rules[move, part]
            steps[at + _ENTRY * GROUP] = columns[move] % TABLE_BYTES
            steps[at + _PAGE * GROUP] = columns[move] // TABLE_BYTES
    return steps


@brief_kernel
def sweep_across_trees(
    features: Table, searches: Floats, n_columns: int, n_steps: Indices, steps: Bytes,
    places: Table, stops: Offsets, outputs: Indices, values: Matrix, base: Floats,
    matrix: Matrix, out: Matrix,
) -> None:  # fmt: skip
    start_from(base, out)
    n_pages = max(1, -(-n_columns // TABLE_BYTES))
    bins, numbers = empty_bytes(n_pages * TABLE_BYTES), empty_bytes(len(n_steps) * GROUP)
    cells, ranks, reached = np.empty(1), np.empty(1, np.int32), np.empty(len(outputs), np.uint32)
    for row in range(len(matrix)):
        bin_rows(matrix[row : row + 1], features, searches, cells, ranks, bins, 1)
        _make_moves(n_steps, steps, bins, n_pages, numbers)
        for tree in range(len(reached)):
            lane, first_stop = np.uint32(places[tree, 0]), np.uint32(places[tree, 1])
            reached[tree] = stops[first_stop + np.uint8(numbers[lane])]
        add_leaves(reached, 1, outputs, values, out[row : row + 1])


@hot
def _make_moves(n_steps: Indices, steps: Bytes, bins: Bytes, n_pages: int, numbers: Bytes) -> None:
    def part(at: int, which: int) -> Any:
        return load(steps, at + which * GROUP, REGISTER_BYTES)

    def moved(held: Any, mask: Any, at: int) -> Any:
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
