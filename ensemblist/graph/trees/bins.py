"""Features as single bytes, for the sweeps.

A value's rank is the number of its feature's cuts that lie below it. A column of bins holds one
window of ranks, so a feature with thousands of cuts takes several columns:

    bin:   0         1                  2 ... 254            255
           missing   below the window   the window's ranks   above it
"""

from typing import NamedTuple

import numpy as np

from ensemblist.arrays import Flags, Floats, Indices, Integers, Matrix
from ensemblist.graph.jit import hot, kernel
from ensemblist.graph.trees.forms import Bytes, Table, empty_bytes, starts
from ensemblist.graph.trees.lanes import count_true, load, prefetch

WINDOW = 253
MISSING_BIN, BELOW_BIN, FIRST_BIN, ABOVE_BIN = 0, 1, 2, 255
TILE = 64
"""So many rows are binned together, few enough that their cells stay in the cache."""
_FAN = 16
_FEATURE, _START, _DEPTH, _N_COLUMNS = range(4)


class Binning(NamedTuple):
    features: Table
    """A row for each: its column in the input, where its search starts, how deep, its windows."""
    searches: Floats
    """For each feature, a tree of blocks of `_FAN` cuts, in which block b has the children
    `_FAN * b + 1` and on. The lowest level holds all its cuts, and the others each child's last."""

    @property
    def n_columns(self) -> int:
        return int(self.features[:, _N_COLUMNS].sum())


def rank_cuts(features: Indices, are_codes: Flags, cuts: Floats) -> tuple[Binning, Indices]:
    """How to bin for these cuts, and each cut's place: `column * WINDOW + rank in the window`."""
    # Codes are ranked apart from thresholds, so that no run of them spans countless windows.
    groups = 2 * features + are_codes
    cuts = np.fmax(cuts, -np.inf)
    # As `np.lexsort`, but by NumPy's two quickest sorts: of floats, and of small integers.
    order = np.argsort(cuts)
    small = groups[order].astype(np.min_scalar_type(groups.max(initial=0)))
    order = order[np.argsort(small, kind="stable")]
    places, distinct, firsts = _rank(groups, cuts, order)
    n_cuts = np.diff(firsts, append=len(distinct))
    n_columns = -(-n_cuts // WINDOW)
    depth = 1 + np.searchsorted(_FAN ** np.arange(1, 8), n_cuts, side="right")
    sizes = _FAN * ((_FAN ** (depth - 1) - 1) // (_FAN - 1) + n_cuts // _FAN + 1)
    columns = [groups[distinct[firsts]] // 2, starts(sizes), depth, n_columns]
    table = np.column_stack(columns).astype(np.int32)
    return Binning(table, _lay_out_searches(table, n_cuts, cuts[distinct], sizes.sum())), places


@kernel
def _rank(groups: Indices, cuts: Floats, order: Integers) -> tuple[Indices, Integers, Integers]:
    """Each cut's place; the distinct cuts, in order; and where each group starts among those."""
    places = np.empty(len(cuts), np.int32)
    distinct, firsts = np.empty(len(cuts), np.int64), np.empty(len(cuts), np.int64)
    n_distinct, n_groups, place, before = 0, 0, -1, -1
    for i in order:
        is_new_group = before < 0 or groups[i] != groups[before]
        if is_new_group:
            firsts[n_groups] = n_distinct
            n_groups += 1
        if is_new_group or cuts[i] != cuts[before]:
            place = (place // WINDOW + 1) * WINDOW if is_new_group else place + 1
            distinct[n_distinct] = i
            n_distinct += 1
        places[i], before = place, i
    return places, distinct[:n_distinct], firsts[:n_groups]


@kernel
def _lay_out_searches(features: Table, n_cuts: Integers, cuts: Floats, size: int) -> Floats:
    searches = empty_bytes(8 * size).view(np.float64)
    searches.fill(np.inf)
    first = 0
    for i in range(len(features)):
        level_start, n_blocks = np.int64(features[i, _START]), 1
        for height in range(features[i, _DEPTH] - 1, -1, -1):
            every = _FAN**height
            for entry in range(n_cuts[i] // every):
                searches[level_start + entry] = cuts[first + (entry + 1) * every - 1]
            level_start += n_blocks * _FAN
            n_blocks *= _FAN
        first += n_cuts[i]
    return searches


@hot
def bin_rows(
    matrix: Matrix,
    features: Table,
    searches: Floats,
    values: Floats,
    ranks: Indices,
    bins: Bytes,
    stride: int,
) -> None:
    """Fill `bins[column * stride + row]` for up to TILE rows, working in `values` and `ranks`."""
    at, ahead = 0, matrix.size
    for i in range(len(features)):
        # The CPU does not foresee reads down a column, so the next tile is fetched meanwhile.
        for _ in range(len(matrix) // 8):
            prefetch(matrix, ahead)
            ahead += 8
        column = matrix[:, features[i, _FEATURE]]
        level, level_size = np.int64(features[i, _START]), _FAN
        root = load(searches, level, _FAN)
        for row in range(len(matrix)):
            value = values[row] = column[row]
            ranks[row] = count_true(root < value)
        for _ in range(1, features[i, _DEPTH]):
            level, level_size = level + level_size, level_size * _FAN
            for row in range(len(matrix)):
                block = ranks[row] * _FAN
                ranks[row] = block + count_true(load(searches, level + block, _FAN) < values[row])
        for window in range(features[i, _N_COLUMNS]):
            shift = np.int32(FIRST_BIN - window * WINDOW)
            for row in range(len(matrix)):
                known = max(np.int32(ranks[row] + shift), np.int32(BELOW_BIN))
                known = min(known, np.int32(ABOVE_BIN))
                bins[np.uint64(at + row)] = known if values[row] == values[row] else MISSING_BIN
            at += stride
