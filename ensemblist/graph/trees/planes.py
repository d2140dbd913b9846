"""The sweep across rows for boosters, whose small trees' leaves are looked up in registers.

Fetching each row's leaf from memory costs more than all of a small tree's moves. So a tree's values
are stored as eight planes, of which the nth holds every leaf's nth byte. One instruction looks a
register of rows up in a plane, and the eight results are then zipped back into floats.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from ensemblist.arrays import Floats, Indices, Matrix
from ensemblist.graph.jit import hot, kernel
from ensemblist.graph.trees.bins import TILE, bin_rows
from ensemblist.graph.trees.forms import (
    Bytes,
    ByteTable,
    Offsets,
    Table,
    aligned,
    empty_bytes,
    runs,
)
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
from ensemblist.graph.trees.tops import SLOTS, Tops

if TYPE_CHECKING:
    from ensemblist.graph.steps.trees import Trees

# A page is the planes of as many leaves as one instruction looks in.
_PAGE_BYTES = 8 * TABLE_BYTES
_MOST_PAGES = 2
"""In a larger tree, fetching the leaves is as quick."""


def pack_planes(trees: "Trees", tops: Tops, moves: Moves) -> ByteTable | None:
    """A row of pages for each tree. None unless all are small, with one value at each leaf."""
    firsts = moves.trees[:, FIRST_STOP]
    n_stops = np.diff(tops.first_stop, append=len(tops.stops))[tops.first_stop.searchsorted(firsts)]
    n_pages = -(-n_stops.max() // TABLE_BYTES)
    are_small = n_pages <= _MOST_PAGES and (tops.endings != SLOTS).all()
    if not (HAS_SHUFFLE and are_small and trees.leaf_values.shape[1] == 1):
        return None
    values = np.zeros((len(firsts), n_pages * TABLE_BYTES))
    tree, number = runs(n_stops)
    values[tree, number] = trees.leaf_values[tops.stops[firsts[tree] + number], 0]
    planes = values.view(np.int8).reshape(-1, TABLE_BYTES, 8).transpose(0, 2, 1)
    return aligned(planes).reshape(len(firsts), -1)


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
        # With a constant count of pages, LLVM unrolls their loop.
        if planes.shape[1] == _PAGE_BYTES:
            _add_leaves(planes[i], 1, numbers, n_rows, sums[outputs[i] * BLOCK :])
        else:
            _add_leaves(planes[i], _MOST_PAGES, numbers, n_rows, sums[outputs[i] * BLOCK :])


@hot
def _add_leaves(planes: Bytes, n_pages: int, numbers: Bytes, n_rows: int, sums: Floats) -> None:
    def plane(nth: int, number: Any) -> Any:
        entry, page_start = number & (TABLE_BYTES - 1), number & -TABLE_BYTES
        found = look_up(load(planes, nth * TABLE_BYTES, TABLE_BYTES), entry)
        for page in range(1, n_pages):
            table = load(planes, page * _PAGE_BYTES + nth * TABLE_BYTES, TABLE_BYTES)
            found = where(page_start == page * TABLE_BYTES, look_up(table, entry), found)
        return found

    for row in range(0, n_rows, REGISTER_BYTES):
        at = load(numbers, row, REGISTER_BYTES)
        low = plane(0, at), plane(1, at), plane(2, at), plane(3, at)
        high = plane(4, at), plane(5, at), plane(6, at), plane(7, at)
        store(sums, row, load(sums, row, REGISTER_BYTES) + zip_floats(low + high))
