"""Trees as lists of moves, which the sweeps make without ever following a link.

Number the leaves, and call each split by its rightmost leaf. A row starts at the root's number.
Then take the splits, parents first. Each is one move: if the row holds its number, and the row's
bin lies in its range, the row takes the left child's number. To go right it need do nothing.

            a <= 4  (3)                 rows                     p   q   r
           /           \\                a                        2   9   1
      b <= 7  (1)     c <= 0  (3)       b                        8   3   5
      /     \\          /     \\          c                        0   0   6
     0       1        2       3
                                        start                    3   3   3
                                        3 -> 1 where a <= 4      1   3   1
                                        1 -> 0 where b <= 7      1   3   0
                                        3 -> 2 where c <= 0      1   2   0

Every row meets every move, but a move is the same few byte operations for all, so one instruction
makes up to 64. A categorical split is one move for each run of codes. In an oblivious tree a
level's splits are alike, so one move serves them all, whatever number the row holds. A large tree
has moves only as far down as many rows go, and the walk goes on from where they stop.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ensemblist.arrays import Flags, Floats, Indices, Integers
from ensemblist.graph.jit import kernel
from ensemblist.graph.trees.bins import (
    BELOW_BIN,
    FIRST_BIN,
    MISSING_BIN,
    WINDOW,
    Binning,
    rank_cuts,
)
from ensemblist.graph.trees.cuts import Cuts
from ensemblist.graph.trees.forms import ByteTable, Offsets, Table
from ensemblist.graph.trees.tops import Tops

if TYPE_CHECKING:
    from ensemblist.graph.steps.trees import Trees

# The columns of `Moves.trees`. Numbers are compared under MASK, which is 0 in an oblivious tree.
FIRST_MOVE, END_MOVE, MASK, ROOT_NUMBER, FIRST_STOP, ENDING = range(6)
# The columns of `Moves.rules`. A bin is in range if `bin + SHIFT <= BOUND`, in signed bytes.
SHIFT, BOUND, NUMBER, CHANGE = range(4)


class Moves(NamedTuple):
    trees: Table
    columns: Offsets
    """The column of bins that each move reads."""
    rules: ByteTable
    stops: Offsets


def find_moves(trees: "Trees", cuts: Cuts, tops: Tops, order: Integers) -> tuple[Binning, Moves]:
    """The trees come out in the given order."""
    features, are_codes, values = _gather(tops.splits, trees.feature, trees.category_set, *cuts)
    binning, places = rank_cuts(features, are_codes, values)
    node, columns, low, high = _find_ranges(tops.splits, trees.missing_left, *cuts, places)
    masks = np.where(tops.is_oblivious, 0, -1)
    first_move = np.searchsorted(node, trees.roots)
    end_move = np.append(first_move[1:], len(node))
    table = [first_move, end_move, masks, tops.numbers[trees.roots], tops.first_stop, tops.endings]
    number = tops.numbers[node] & np.repeat(masks, end_move - first_move)
    change = tops.numbers[trees.left[node]] - tops.numbers[node]
    # Shifted so that it starts at the least byte, a range needs only one comparison.
    rules = np.column_stack([-128 - low, high - low - 128, number, change]).astype(np.int8)
    by_order = np.column_stack(table).astype(np.int32)[order]
    return binning, Moves(by_order, columns.astype(np.uint32), rules, tops.stops)


@kernel
def _gather(
    splits: Indices, feature: Indices, category_set: Indices, starts: Indices, cuts: Floats
) -> tuple[Indices, Flags, Floats]:
    """For each cut of these splits: its feature, whether it parts codes, and its value."""
    features, are_codes = np.empty(len(cuts), np.int32), np.empty(len(cuts), np.bool_)
    values, n = np.empty(len(cuts)), 0
    for node in splits:
        for cut in range(starts[node], starts[node + 1]):
            features[n], are_codes[n], values[n] = feature[node], category_set[node] >= 0, cuts[cut]
            n += 1
    return features[:n], are_codes[:n], values[:n]


@kernel
def _find_ranges(
    splits: Indices, missing_left: Flags, starts: Indices, cuts: Floats, places: Indices
) -> Table:
    """The bins that go left at these splits, in four rows: node, column, lowest bin, highest."""
    ranges, at = [], 0
    for node in splits:
        n_cuts = starts[node + 1] - starts[node]
        bottom = MISSING_BIN if missing_left[node] else BELOW_BIN
        # Counting back from a split's last cut, every other one ends a stretch that goes left.
        for nth in range(1 - n_cuts % 2, n_cuts, 2):
            last = places[at + nth]
            first = places[at + nth - 1] + 1 if nth else last
            # A stretch is one range in each window that it touches.
            for column in range(first // WINDOW, last // WINDOW + 1 if first <= last else 0):
                low = FIRST_BIN + max(first - column * WINDOW, 0) if nth else bottom
                high = FIRST_BIN + min(last - column * WINDOW, WINDOW - 1)
                is_for_gaps = np.isnan(cuts[starts[node] + nth])
                ranges.append((node, column, low, MISSING_BIN if is_for_gaps else high))
        at += n_cuts
    table = np.empty((4, len(ranges)), np.int32)
    for i in range(len(ranges)):
        table[0, i], table[1, i], table[2, i], table[3, i] = ranges[i]
    return table
