"""Turning trees into the moves that the sweep makes."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ensemblist.arrays import Flags, Floats, Indices
from ensemblist.graph.jit import inlined, kernel
from ensemblist.graph.trees.bins import BELOW_BIN, FIRST_BIN, MISSING_BIN, WINDOW, rank_cuts
from ensemblist.graph.trees.cuts import Cuts, Offsets, Table, Words
from ensemblist.graph.trees.sweep import LEAVES, LEAVES_IN_A_ROW, SLOTS, WIDE

if TYPE_CHECKING:
    from ensemblist.graph.steps.trees import Trees

_MOST_SPLITS = 255  # A row's place in a tree is one byte.
_LEAST_SHARE = 0.01
"""In a larger tree, a split that fewer of the rows reach is cheaper to walk than to sweep."""
_MOST_SPAN_BYTES = 1 << 22


class Sweep(NamedTuple):
    features: Table
    searches: Words
    trees: Table
    """A row for each: its moves' start and end, the root's number, whether it is oblivious, its
    start in `stops`, and what those stand for."""
    moves: Table
    stops: Offsets
    span: int

    @classmethod
    def of(cls, trees: "Trees", cuts: Cuts, slots: Indices) -> "Sweep":
        bounds = np.append(trees.roots, np.int32(len(trees.left)))
        is_swept, is_oblivious = _choose(
            bounds, trees.left, trees.right, trees.cover, trees.missing_left, *cuts
        )
        n_cuts = np.diff(cuts.starts)
        in_sweep = np.repeat(is_swept, n_cuts)
        binning, swept_places = rank_cuts(
            np.repeat(cuts.reading, n_cuts)[in_sweep], cuts.keys[in_sweep]
        )
        places = np.empty(len(in_sweep), np.int32)
        places[in_sweep] = swept_places
        most_moves = (
            len(swept_places)
            + np.abs(np.diff(swept_places // WINDOW))[
                np.repeat(n_cuts > 1, n_cuts)[in_sweep][1:]
            ].sum()
        )
        table, moves, stops = _write(
            bounds, trees.left, trees.right, trees.missing_left, cuts.starts, places, is_swept,
            is_oblivious, slots, trees.leaf_values.shape[1], int(most_moves),
        )  # fmt: skip
        span = WIDE
        if (table[:, 5] == SLOTS).any():
            row_bytes = binning.features[:, 4].sum() + 16 * len(binning.features) + 64
            span = max(1, _MOST_SPAN_BYTES // int(row_bytes) // WIDE) * WIDE
        order = np.argsort(trees.first_output, kind="stable")
        return cls(*binning, table[order], moves.copy(), stops.copy(), span)


@kernel
def _choose(
    bounds: Indices, left: Indices, right: Indices, cover: Floats, missing_left: Flags,
    reading: Indices, starts: Indices, cuts: Words,
) -> tuple[Flags, Flags]:  # fmt: skip
    """Which splits to sweep, level by level from each root, and which trees are oblivious."""
    is_swept = np.zeros(len(left), np.bool_)
    is_oblivious = np.zeros(len(bounds) - 1, np.bool_)
    queue = np.empty(2 * _MOST_SPLITS + 1, np.int32)
    for tree in range(len(bounds) - 1):
        root, size = bounds[tree], bounds[tree + 1] - bounds[tree]
        is_small = size <= len(queue)
        queue[0] = root
        n_seen, n_queued = 0, 1
        while n_seen < n_queued < len(queue):
            node = queue[n_seen]
            n_seen += 1
            if reading[node] >= 0 and (is_small or cover[node] >= _LEAST_SHARE * cover[root]):
                is_swept[node] = True
                queue[n_queued], queue[n_queued + 1] = left[node], right[node]
                n_queued += 2
        alike = is_small and size & (size + 1) == 0
        for i in range(size // 2 if alike else 0):
            node = root + i
            alike &= reading[node] >= 0 and left[node] == root + 2 * i + 1 == right[node] - 1
            if i & (i + 1):  # Not the first of its level.
                n_cuts = starts[node + 1] - starts[node]
                alike &= (
                    reading[node] == reading[node - 1]
                    and missing_left[node] == missing_left[node - 1]
                )
                alike &= n_cuts == starts[node] - starts[node - 1]
                for cut in range(starts[node], starts[node + 1] if alike else 0):
                    alike &= cuts[cut] == cuts[cut - n_cuts]
        is_oblivious[tree] = alike
    return is_swept, is_oblivious


@kernel
def _write(
    bounds: Indices, left: Indices, right: Indices, missing_left: Flags, starts: Indices,
    places: Indices, is_swept: Flags, is_oblivious: Flags, slots: Indices, n_values: int,
    most_moves: int,
) -> tuple[Table, Table, Offsets]:  # fmt: skip
    table = np.empty((len(bounds) - 1, 6), np.int32)
    moves = np.empty((most_moves, 2), np.int32)
    stops = np.empty(len(left), np.uint32)
    is_reached = np.zeros(len(left), np.bool_)
    number = np.empty(len(left), np.int32)
    n_moves, n_stops = 0, 0
    for tree in range(len(table)):
        root, end = bounds[tree], bounds[tree + 1]
        first_move, first_stop, ending = n_moves, n_stops, LEAVES_IN_A_ROW
        is_reached[root] = True
        for node in range(root, end):
            if is_swept[node]:
                is_reached[left[node]] = is_reached[right[node]] = True
            elif starts[node] < starts[node + 1]:
                ending = SLOTS
        for node in range(root, end):
            if is_reached[node] and not is_swept[node]:
                number[node] = n_stops - first_stop
                stops[n_stops] = slots[node] if ending == SLOTS else left[node] * n_values
                if (
                    ending != SLOTS
                    and stops[n_stops] != stops[first_stop] + number[node] * n_values
                ):
                    ending = LEAVES
                n_stops += 1
        for node in range(end - 1, root - 1, -1):
            if is_swept[node]:
                number[node] = number[right[node]]
        for node in range(root, end):
            i = node - root
            if not is_swept[node] or (is_oblivious[tree] and i & (i + 1)):
                continue
            tail = (number[node] << 16) + ((number[left[node]] - number[node]) << 24)
            cut = starts[node]
            if (starts[node + 1] - cut) & 1:
                low = MISSING_BIN if missing_left[node] else BELOW_BIN
                _write_move(
                    moves,
                    n_moves,
                    places[cut] // WINDOW,
                    low,
                    FIRST_BIN + places[cut] % WINDOW,
                    tail,
                )
                n_moves += 1
                cut += 1
            for pair in range(cut, starts[node + 1], 2):
                place = places[pair] + 1
                while place <= places[pair + 1]:
                    column = place // WINDOW
                    last = min(places[pair + 1], (column + 1) * WINDOW - 1)
                    _write_move(
                        moves,
                        n_moves,
                        column,
                        FIRST_BIN + place % WINDOW,
                        FIRST_BIN + last % WINDOW,
                        tail,
                    )
                    n_moves += 1
                    place = last + 1
        row = (
            first_move,
            n_moves,
            np.int64(number[root]),
            np.int64(is_oblivious[tree]),
            first_stop,
            ending,
        )
        for k in range(len(row)):
            table[tree, k] = row[k]
    return table, moves[:n_moves], stops[:n_stops]


@inlined
def _write_move(moves: Table, i: int, column: int, low: int, high: int, tail: int) -> None:
    # Shifted so that `low` becomes the least byte, a range needs only one comparison.
    moves[i, 0] = column
    moves[i, 1] = ((128 - low) & 255) + (((high - low - 128) & 255) << 8) + tail
