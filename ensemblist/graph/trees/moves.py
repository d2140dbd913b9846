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

from ensemblist.arrays import Indices, Integers
from ensemblist.graph.trees.bins import (
    BELOW_BIN,
    FIRST_BIN,
    MISSING_BIN,
    WINDOW,
    Binning,
    rank_cuts,
)
from ensemblist.graph.trees.cuts import Cuts
from ensemblist.graph.trees.forms import ByteTable, Offsets, Table, runs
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
    binning, node, columns, low, high = _find_ranges(trees, cuts, tops.splits)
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


def _find_ranges(
    trees: "Trees", cuts: Cuts, splits: Indices
) -> tuple[Binning, Indices, Integers, Integers, Integers]:
    """The bins that go left at these splits, as ranges: node, column, lowest bin, highest bin."""
    n_cuts = cuts.starts[splits + 1] - cuts.starts[splits]
    split, nth = runs(n_cuts)
    node = splits[split]
    values = cuts.values[cuts.starts[node] + nth]
    binning, places = rank_cuts(trees.feature[node], trees.category_set[node] >= 0, values)

    # Counting back from a split's last cut, every other one ends a stretch that goes left.
    ends = np.flatnonzero((n_cuts[split] - nth) & 1)
    first = np.where(nth[ends] == 0, places[ends], places[ends - 1] + 1)
    last = places[ends]
    # A stretch is one range in each window that it touches.
    stretch, window = runs(np.where(first <= last, last // WINDOW - first // WINDOW + 1, 0))
    end, first, last = ends[stretch], first[stretch], last[stretch]
    column = first // WINDOW + window
    low = FIRST_BIN + np.maximum(first - column * WINDOW, 0)
    high = FIRST_BIN + np.minimum(last - column * WINDOW, WINDOW - 1)
    bottom = np.where(trees.missing_left[node[end]], MISSING_BIN, BELOW_BIN)
    low = np.where(nth[end] == 0, bottom, low)
    high = np.where(np.isnan(values[end]), MISSING_BIN, high)
    return binning, node[end], column, low, high
