"""Features as single bytes, for the sweep.

A value's rank is the number of its feature's cuts that lie below it. A column of bins holds one
window of ranks, so a feature with thousands of cuts takes several columns:

    bin:   0         1                  2 ... 254           255
           missing   below the window   the window's ranks  above it
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ensemblist.arrays import Indices, Layout, Matrix
from ensemblist.graph.jit import inlined
from ensemblist.graph.trees.cuts import HIGHEST, LOWEST, MISSING_HIGH, N_WAYS, Table, Words, key_of

Bytes = Annotated[NDArray[np.int8], Layout(np.int8, 1)]

WINDOW = 253
MISSING_BIN, BELOW_BIN, FIRST_BIN, ABOVE_BIN = 0, 1, 2, 255
_ROWS_AT_ONCE = 256


class Binning(NamedTuple):
    features: Table
    """A row for each: feature, way, start in `searches`, depth of the search, number of columns."""
    searches: Words
    """Each feature's cuts as a full search tree, in which entry i has children 2i and 2i + 1."""


def rank_cuts(readings: Indices, keys: Words) -> tuple[Binning, Indices]:
    """How to bin for these cuts, and each cut's place: `column * WINDOW + rank in the window`."""
    # A missing value has a bin of its own, so both ways to read a number can share columns.
    readings = readings - (readings % N_WAYS == MISSING_HIGH)
    order = np.lexsort((keys, readings))
    readings, keys = readings[order], keys[order]
    is_new_feature = np.diff(readings, prepend=-1) != 0
    is_new_cut = is_new_feature | (keys != np.roll(keys, 1))
    owner = np.cumsum(is_new_feature)[is_new_cut] - 1
    n_cuts = np.bincount(owner)
    rank = np.arange(len(owner)) - _starts(n_cuts)[owner]

    n_columns = -(-n_cuts // WINDOW)
    places = np.empty(len(keys), np.int32)
    places[order] = (_starts(n_columns)[owner] * WINDOW + rank)[np.cumsum(is_new_cut) - 1]

    depth = np.frexp(n_cuts)[1].astype(np.int64)
    sizes = 1 << depth
    searches = np.full(sizes.sum(), HIGHEST)
    in_order = sizes[owner] + rank + 1
    searches[_starts(sizes)[owner] + in_order // (2 * (in_order & -in_order))] = keys[is_new_cut]
    features = [*np.divmod(readings[is_new_feature], N_WAYS), _starts(sizes), depth, n_columns]
    return Binning(np.column_stack(features).astype(np.int32), searches), places


def _starts(sizes: Indices) -> Indices:
    return np.cumsum(sizes) - sizes


@inlined
def bin_rows(matrix: Matrix, features: Table, searches: Words, bins: Bytes, stride: int) -> None:
    """Fill `bins[column * stride + row]`."""
    keys = np.empty(_ROWS_AT_ONCE, np.uint64)
    ranks = np.empty(_ROWS_AT_ONCE, np.int32)
    for first_row in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = matrix[first_row : first_row + _ROWS_AT_ONCE]
        at = first_row
        for i in range(len(features)):
            feature, way, start = np.uint32(features[i, 0]), features[i, 1], features[i, 2]
            depth, n_columns = features[i, 3], features[i, 4]
            for row in range(len(rows)):
                keys[row] = key_of(rows[row, feature], way)
            for row in range(len(rows)):
                entry = np.uint64(1)
                for _ in range(depth):
                    entry += entry + np.uint64(keys[row] > searches[np.uint64(start) + entry])
                ranks[row] = -1 if keys[row] == LOWEST else np.int64(entry) - (1 << depth)
            for window in range(n_columns):
                shift = np.int32(FIRST_BIN - window * WINDOW)
                for row in range(len(rows)):
                    known = min(
                        max(np.int32(ranks[row] + shift), np.int32(BELOW_BIN)), np.int32(ABOVE_BIN)
                    )
                    bins[np.uint64(at + row)] = MISSING_BIN if ranks[row] < 0 else known
                at += stride
