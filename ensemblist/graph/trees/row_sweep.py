"""The sweep across rows, for batches: hundreds of rows make one tree's moves together.

`moves` explains them, with a drawing.
"""

from typing import Any

import numpy as np

from ensemblist.arrays import Floats, Indices, Matrix
from ensemblist.graph.jit import hot, kernel
from ensemblist.graph.trees.bins import TILE, bin_rows
from ensemblist.graph.trees.forms import Bytes, ByteTable, Offsets, Table, Words, empty_bytes
from ensemblist.graph.trees.lanes import REGISTER_BYTES, load, repeat, store, where
from ensemblist.graph.trees.leaves import add_leaves, start_from
from ensemblist.graph.trees.moves import (
    BOUND,
    CHANGE,
    END_MOVE,
    ENDING,
    FIRST_MOVE,
    FIRST_STOP,
    MASK,
    NUMBER,
    ROOT_NUMBER,
    SHIFT,
)
from ensemblist.graph.trees.tops import LEAVES_IN_A_ROW, SLOTS
from ensemblist.graph.trees.walk import read_keys, walk

# Each move waits for the one before, and it takes eight registers of rows to fill that time.
BLOCK = 8 * REGISTER_BYTES
SHORT_BLOCK = 2 * REGISTER_BYTES
_HALF = BLOCK // 2
_TREES_AT_ONCE = 16


@kernel
def sweep_across_rows(
    features: Table, searches: Floats, n_columns: int, trees: Table, columns: Offsets,
    rules: ByteTable, stops: Offsets, nodes: Words, span: int, outputs: Indices, values: Matrix,
    base: Floats, matrix: Matrix, out: Matrix,
) -> None:  # fmt: skip
    """Take `span` rows through all trees, then the next. `nodes` is empty if no tree is walked."""
    start_from(base, out)
    stride = -(-min(span, len(matrix)) // TILE) * TILE
    # A last, short block reads on past its rows, and what it makes of that is dropped.
    bins = empty_bytes(n_columns * stride + BLOCK)
    numbers = empty_bytes(BLOCK)
    cells, ranks, waiting = np.empty(TILE), np.empty(TILE, np.int32), np.empty(BLOCK, np.uint32)
    n_keys = 2 * matrix.shape[1] if len(nodes) else 0
    keys = np.empty(n_keys * stride + 1, np.uint64)
    pitch = stride + 16  # Not a power of two, at which the trees would share a few cache sets.
    reached = np.empty(_TREES_AT_ONCE * pitch, np.uint32)

    for first_row in range(0, len(matrix), span):
        rows = matrix[first_row : first_row + span]
        for row in range(0, len(rows), TILE):
            bin_rows(rows[row : row + TILE], features, searches, cells, ranks, bins[row:], stride)
        if len(nodes):
            read_keys(rows, keys)
        for first in range(0, len(trees), _TREES_AT_ONCE):
            group = slice(first, first + _TREES_AT_ONCE)
            _find_leaves(
                trees[group], columns, rules, stops, values.shape[1], nodes, len(rows),
                bins, stride, keys, n_keys, numbers, waiting, reached, pitch,
            )  # fmt: skip
            add_leaves(reached, pitch, outputs[group], values, out[first_row : first_row + span])


@hot
def _find_leaves(
    trees: Table, columns: Offsets, rules: ByteTable, stops: Offsets, n_values: int, nodes: Words,
    n_rows: int, bins: Bytes, stride: int, keys: Words, n_keys: int, numbers: Bytes,
    waiting: Offsets, reached: Offsets, pitch: int,
) -> None:  # fmt: skip
    """Fill `reached` for `add_leaves`, finishing each tree before the next to keep it in cache."""
    for i in range(len(trees)):
        own_stops, ending = stops[trees[i, FIRST_STOP] :], trees[i, ENDING]
        for row in range(0, n_rows, BLOCK):
            make_moves(trees[i], columns, rules, bins[row:], stride, n_rows - row, numbers)
            at = reached[i * pitch + row : i * pitch + min(row + BLOCK, n_rows)]
            if ending == LEAVES_IN_A_ROW:
                first = own_stops[0]
                for r in range(len(at)):
                    at[r] = first + np.uint8(numbers[r]) * np.uint32(n_values)
            else:
                for r in range(len(at)):
                    at[r] = own_stops[np.uint8(numbers[r])]
            if ending == SLOTS:
                walk(nodes, keys[row * n_keys :], n_keys, at, waiting)


@hot
def make_moves(
    tree: Indices, columns: Offsets, rules: ByteTable, bins: Bytes, stride: int, n_rows: int,
    numbers: Bytes,
) -> None:  # fmt: skip
    """Leave in `numbers` where up to a block of rows stop in one tree."""
    if n_rows <= SHORT_BLOCK:
        _move_halves(tree, columns, rules, bins, stride, REGISTER_BYTES, numbers)
    else:
        _move_halves(tree, columns, rules, bins, stride, _HALF, numbers)


@hot
def _move_halves(
    tree: Indices, columns: Offsets, rules: ByteTable, bins: Bytes, stride: int, half: int,
    numbers: Bytes,
) -> None:  # fmt: skip
    """Taken whole, LLVM would work out all the masks first, and run out of mask registers."""

    def in_range(move: int, row: int) -> Any:
        found = load(bins, columns[move] * stride + row, half)
        return found + rules[move, SHIFT] <= rules[move, BOUND]

    def moved(held: Any, move: int, row: int) -> Any:
        goes_left = in_range(move, row) & (held == rules[move, NUMBER])
        return where(goes_left, held + rules[move, CHANGE], held)

    a = b = repeat(np.int8(tree[ROOT_NUMBER]), half)
    moves = range(np.uint32(tree[FIRST_MOVE]), np.uint32(tree[END_MOVE]))
    if tree[MASK]:  # Not oblivious.
        for move in moves:
            a, b = moved(a, move, 0), moved(b, move, half)
    else:
        for move in moves:
            a = where(in_range(move, 0), a + rules[move, CHANGE], a)
            b = where(in_range(move, half), b + rules[move, CHANGE], b)
    store(numbers, 0, a)
    store(numbers, half, b)
