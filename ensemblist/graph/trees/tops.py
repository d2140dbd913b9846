"""The top of each tree: the splits that the sweeps take, and the nodes where they stop."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ensemblist.arrays import Flags, Floats, Indices
from ensemblist.graph.jit import kernel
from ensemblist.graph.trees.cuts import Cuts
from ensemblist.graph.trees.forms import Offsets

if TYPE_CHECKING:
    from ensemblist.graph.steps.trees import Trees

# What a tree's stops hold: the starts of leaves' values, evenly spaced or not, or the walk's slots.
LEAVES_IN_A_ROW, LEAVES, SLOTS = range(3)

_MOST_SPLITS = 255  # A row's number is one byte.
_LEAST_SHARE = 0.01
"""In a larger tree, a split that fewer of the rows reach is cheaper to walk than to sweep."""
_FEATURES_A_WALK = 5
"""Binning so many features costs as much as walking a tree."""


class Tops(NamedTuple):
    splits: Indices
    """Those that need moves, in order. An oblivious tree has only the first of each level."""
    is_oblivious: Flags
    numbers: Indices
    """For each node of a top: its stop's number in the tree, or its rightmost stop's."""
    stops: Offsets
    first_stop: Indices
    endings: Indices

    @classmethod
    def of(cls, trees: "Trees", cuts: Cuts, slots: Indices) -> "Tops":
        bounds = np.append(trees.roots, np.int32(len(trees.left)))
        shape = bounds, trees.feature, trees.left, trees.right
        n_features = np.count_nonzero(np.bincount(trees.feature + 1)[1:])
        is_swept = _choose_splits(*shape, trees.cover)
        is_swept &= n_features <= _FEATURES_A_WALK * len(trees.roots)
        is_oblivious = _find_oblivious(*shape, trees.missing_left, *cuts)
        splits = np.flatnonzero(is_swept).astype(np.int32)
        tree = np.searchsorted(bounds, splits, side="right") - 1
        place = splits - bounds[tree]
        is_repeat = is_oblivious[tree] & (place & (place + 1) > 0)
        numbers, stops, *by_tree = _number(*shape, is_swept, slots, trees.leaf_values.shape[1])
        return cls(splits[~is_repeat], is_oblivious, numbers, stops.copy(), *by_tree)


@kernel
def _choose_splits(
    bounds: Indices, feature: Indices, left: Indices, right: Indices, cover: Floats
) -> Flags:
    """All of a small tree's splits, and a large one's busiest, level by level from the root."""
    is_swept = np.zeros(len(left), np.bool_)
    queue = np.empty(2 * _MOST_SPLITS + 1, np.int32)
    for tree in range(len(bounds) - 1):
        queue[0] = root = bounds[tree]
        is_small = bounds[tree + 1] - root <= len(queue)
        n_seen, n_queued = 0, 1
        while n_seen < n_queued < len(queue):
            node = queue[n_seen]
            n_seen += 1
            if feature[node] >= 0 and (is_small or cover[node] >= _LEAST_SHARE * cover[root]):
                is_swept[node] = True
                queue[n_queued], queue[n_queued + 1] = left[node], right[node]
                n_queued += 2
    return is_swept


@kernel
def _find_oblivious(
    bounds: Indices, feature: Indices, left: Indices, right: Indices, missing_left: Flags,
    starts: Indices, cuts: Floats,
) -> Flags:  # fmt: skip
    """Small, full trees stored level by level, in which each split repeats its left neighbour."""
    is_oblivious = np.zeros(len(bounds) - 1, np.bool_)
    for tree in range(len(is_oblivious)):
        root, size = bounds[tree], bounds[tree + 1] - bounds[tree]
        alike = size // 2 <= _MOST_SPLITS and size & (size + 1) == 0
        for i in range(size // 2 if alike else 0):
            node = root + i
            alike &= feature[node] >= 0 and left[node] == root + 2 * i + 1 == right[node] - 1
            if i & (i + 1):  # Not the first of its level.
                n_cuts = starts[node + 1] - starts[node]
                alike &= feature[node] == feature[node - 1]
                alike &= missing_left[node] == missing_left[node - 1]
                alike &= n_cuts == starts[node] - starts[node - 1]
                for cut in range(starts[node], starts[node + 1] if alike else 0):
                    this, that = cuts[cut], cuts[cut - n_cuts]
                    alike &= this == that or (this != this and that != that)
        is_oblivious[tree] = alike
    return is_oblivious


@kernel
def _number(
    bounds: Indices, feature: Indices, left: Indices, right: Indices, is_swept: Flags,
    slots: Indices, n_values: int,
) -> tuple[Indices, Offsets, Indices, Indices]:  # fmt: skip
    numbers = np.empty(len(left), np.int32)
    stops = np.empty(len(left), np.uint32)
    first_stop, endings = np.empty(len(bounds) - 1, np.int32), np.empty(len(bounds) - 1, np.int32)
    is_reached = np.zeros(len(left), np.bool_)
    n_stops = 0
    for tree in range(len(endings)):
        root, end, first = bounds[tree], bounds[tree + 1], n_stops
        is_reached[root], ending = True, LEAVES_IN_A_ROW
        for node in range(root, end):
            if is_swept[node]:
                is_reached[left[node]] = is_reached[right[node]] = True
            elif feature[node] >= 0:
                ending = SLOTS
        for node in range(root, end):
            if is_reached[node] and not is_swept[node]:
                numbers[node] = n_stops - first
                stops[n_stops] = slots[node] if ending == SLOTS else left[node] * n_values
                if stops[n_stops] != stops[first] + numbers[node] * n_values:
                    ending = max(ending, LEAVES)
                n_stops += 1
        for node in range(end - 1, root - 1, -1):
            if is_swept[node]:
                numbers[node] = numbers[right[node]]
        first_stop[tree], endings[tree] = first, ending
    return numbers, stops[:n_stops], first_stop, endings
