"""The sweep across rows for boosters, whose small trees' leaves are looked up in registers.

Fetching each row's leaf from memory costs more than all of a small tree's moves. So a tree's values
are stored as eight planes, of which the nth holds every leaf's nth byte. One instruction looks a
register of rows up in a plane, and the eight results are then zipped back into floats.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from ensemblist.arrays import Floats, Indices, Integers, Matrix
from ensemblist.graph.jit import hot, kernel
from ensemblist.graph.trees.bins import TILE, bin_rows
from ensemblist.graph.trees.forms import Bytes, ByteTable, Offsets, Table, empty_bytes
from ensemblist.graph.trees.lanes import (
    HAS_SHUFFLE,
    REGISTER_BYTES,
    TABLE_BYTES,
    load,
    look_up,
    store,
    where,
    zip_floats,
    zipped_place,
)
from ensemblist.graph.trees.moves import FIRST_STOP, Moves
from ensemblist.graph.trees.row_sweep import BLOCK, make_moves
from ensemblist.graph.trees.tops import Tops

if TYPE_CHECKING:
    from ensemblist.graph.steps.trees import Trees

_MOST_LEAVES = 2 * TABLE_BYTES
"""Two look-ups a plane. In a larger tree, fetching the leaves is as quick."""


def pack_planes(trees: "Trees", tops: Tops, moves: Moves) -> ByteTable | None:
    """For trees that are swept to their leaves: a row of planes each, if all are small."""
    firsts = moves.trees[:, FIRST_STOP]
    n_stops = np.diff(tops.first_stop, append=len(tops.stops))[tops.first_stop.searchsorted(firsts)]
    are_small = n_stops.max() <= _MOST_LEAVES
    if not (HAS_SHUFFLE and are_small and trees.leaf_values.shape[1] == 1):
        return None
    return _lay_out_planes(firsts.copy(), n_stops, tops.stops, trees.leaf_values, n_stops.max())


@kernel
def _lay_out_planes(
    firsts: Indices, n_stops: Integers, stops: Offsets, values: Matrix, width: int
) -> ByteTable:
    # A table is loaded whole, and so may reach past the last plane.
    size = len(firsts) * 8 * width
    planes = np.zeros(size + TABLE_BYTES, np.int8)[:size].reshape((len(firsts), 8 * width))
    for tree in range(len(firsts)):
        for number in range(n_stops[tree]):
            bits = np.float64(values[stops[firsts[tree] + number], 0]).view(np.int64)
            for nth in range(8):
                planes[tree, nth * width + number] = bits >> 8 * nth
    return planes


@kernel
def sweep_with_planes(
    features: Table, searches: Floats, n_columns: int, trees: Table, columns: Offsets,
    rules: ByteTable, planes: ByteTable, outputs: Indices, base: Floats, matrix: Matrix,
    out: Matrix,
) -> None:  # fmt: skip
    bins, numbers = empty_bytes(n_columns * BLOCK), empty_bytes(BLOCK)
    cells, ranks = np.empty(TILE), np.empty(TILE, np.int32)
    sums = empty_bytes(8 * len(base) * BLOCK).view(np.float64)
    for first_row in range(0, len(matrix), BLOCK):
        rows = matrix[first_row : first_row + BLOCK]
        for row in range(0, len(rows), TILE):
            bin_rows(rows[row : row + TILE], features, searches, cells, ranks, bins[row:], BLOCK)
        for k in range(len(base)):
            for row in range(BLOCK):
                sums[k * BLOCK + row] = base[k]
        _add_trees(trees, columns, rules, planes, outputs, bins, numbers, len(rows), sums)
        for row in range(len(rows)):
            for k in range(len(base)):
                out[first_row + row, k] = sums[k * BLOCK + zipped_place(row)]


@hot
def _add_trees(
    trees: Table, columns: Offsets, rules: ByteTable, planes: ByteTable, outputs: Indices,
    bins: Bytes, numbers: Bytes, n_rows: int, sums: Floats,
) -> None:  # fmt: skip
    for i in range(len(trees)):
        make_moves(trees[i], columns, rules, bins, BLOCK, n_rows, numbers)
        _add_leaves(planes[i], numbers, n_rows, sums[outputs[i] * BLOCK :])


@hot
def _add_leaves(planes: Bytes, numbers: Bytes, n_rows: int, sums: Floats) -> None:
    width = len(planes) // 8

    def plane(nth: int, number: Any) -> Any:
        entry = number & (TABLE_BYTES - 1)
        found = look_up(load(planes, nth * width, TABLE_BYTES), entry)
        if width <= TABLE_BYTES:
            return found
        further = look_up(load(planes, nth * width + TABLE_BYTES, TABLE_BYTES), entry)
        return where(number == entry, found, further)

    for row in range(0, n_rows, REGISTER_BYTES):
        at = load(numbers, row, REGISTER_BYTES)
        low = plane(0, at), plane(1, at), plane(2, at), plane(3, at)
        high = plane(4, at), plane(5, at), plane(6, at), plane(7, at)
        store(sums, row, load(sums, row, REGISTER_BYTES) + zip_floats(low + high))
