"""The walk: many descents at once, none with a branch.

Values and cuts become integer keys in the same order. Each feature has two columns of keys, with a
missing value lowest in the first and highest in the second.

A node is two words: its cut, and a link that holds its column and the slot of the child below the
cut. The other child is in the next slot, so a step is `child + (cut < key)`. Two siblings share 32
bytes, and so one cache line:

    slot:   4n       4n + 1    4n + 2    4n + 3
            cut      cut       link      link
            below    above     below     above

A leaf links to itself through column 0. Its cut is above every key there, and ends in the start of
its values. A split with several cuts becomes a little search tree over them.
"""

from typing import TYPE_CHECKING

import numpy as np

from ensemblist.arrays import Flags, Floats, Indices, Integers, Matrix
from ensemblist.graph.jit import brief_kernel, hot, inlined, kernel
from ensemblist.graph.trees.cuts import Cuts
from ensemblist.graph.trees.forms import Offsets, Words
from ensemblist.graph.trees.leaves import add_leaves, start_from

if TYPE_CHECKING:
    from ensemblist.graph.steps.trees import Trees

_LOWEST, _HIGHEST = np.uint64(0), np.uint64(2**64 - 1)
_LEAF_CUT = np.uint64(2**64 - 2**32)
_LINK, _HALF = np.uint64(2), np.uint64(32)
_STEPS_A_ROUND = 3


def pack_nodes(trees: "Trees", cuts: Cuts, order: Integers) -> tuple[Words, Indices]:
    """The nodes, and the slot of each. Tree `order[t]` has its root in slot `4 * t`."""
    is_missing_high = ~trees.missing_left & (trees.category_set < 0)
    splits = trees.feature, is_missing_high, trees.left, trees.right
    return _pack(trees.roots[order], *splits, *cuts, trees.leaf_values.shape[1])


@brief_kernel
def walk_across_trees(
    nodes: Words, outputs: Indices, values: Matrix, base: Floats, matrix: Matrix, out: Matrix
) -> None:
    """Answer row by row, with a walker in each tree."""
    start_from(base, out)
    keys = np.empty(2 * matrix.shape[1] + 1, np.uint64)
    at, waiting = np.empty(len(outputs), np.uint32), np.empty(len(outputs), np.uint32)
    for row in range(len(matrix)):
        read_keys(matrix[row : row + 1], keys)
        for tree in range(len(at)):
            at[tree] = 4 * tree
        walk(nodes, keys, 0, at, waiting)
        add_leaves(at, 1, outputs, values, out[row : row + 1])


@hot
def read_keys(matrix: Matrix, keys: Words) -> None:
    keys[0] = _LOWEST  # Leaves read this one even where there are no features.
    for cell in range(matrix.size):
        value = matrix.flat[cell]
        keys[2 * cell] = _key(value)
        keys[2 * cell + 1] = _key(value) if value == value else _HIGHEST


@hot
def _key(value: float) -> np.uint64:
    bits = np.float64(value + 0.0).view(np.int64)  # Adding zero makes -0.0 into 0.0.
    return np.uint64(bits ^ (bits >> 63 | -(2**63))) if value == value else _LOWEST


@hot
def walk(nodes: Words, keys: Words, stride: int, at: Offsets, waiting: Offsets) -> None:
    """Take walker w from the slot `at[w]` to a leaf, and leave there the start of its values.

    Its keys begin at `w * stride`. Each round moves every waiting walker a few steps and drops
    those that have arrived. No walker depends on another, so the CPU overlaps their cache misses.
    """
    n_waiting = np.uint64(len(at))
    for walker in range(len(at)):
        waiting[walker] = walker
    while n_waiting:
        for i in range(n_waiting):
            w = waiting[i]
            own, slot = np.uint64(w * stride), np.uint64(at[w])
            for _ in range(_STEPS_A_ROUND):
                link = nodes[slot + _LINK]
                slot = (link >> _HALF) + np.uint64(nodes[slot] < keys[own + np.uint32(link)])
            at[w] = slot
        n_kept = np.uint64(0)
        for i in range(n_waiting):
            waiting[n_kept] = w = waiting[i]
            n_kept += np.uint64(nodes[at[w]] < _LEAF_CUT)
        n_waiting = n_kept
    for walker in range(len(at)):
        at[walker] = np.uint32(nodes[at[walker]])


@kernel
def _pack(
    roots: Indices, feature: Indices, is_missing_high: Flags, left: Indices, right: Indices,
    starts: Indices, cuts: Floats, n_values: int,
) -> tuple[Words, Indices]:  # fmt: skip
    # After the roots come the pairs of children, one pair for each cut.
    first_pair = len(roots)
    nodes = np.empty(4 * (first_pair + len(cuts)), np.uint64)
    slots = np.empty(len(left), np.int32)

    def place_cut(slot: int, node: int, cut: int) -> None:
        nodes[slot] = _key(cuts[cut])
        nodes[slot + 2] = (4 * (first_pair + cut) << 32) + 2 * feature[node] + is_missing_high[node]

    def place(slot: int, node: int) -> None:
        slots[node] = slot
        if feature[node] >= 0:
            place_cut(slot, node, starts[node] + _top(starts[node + 1] - starts[node]) - 1)
        else:
            nodes[slot] = _LEAF_CUT + np.uint64(left[node] * n_values)
            nodes[slot + 2] = slot << 32

    for tree in range(len(roots)):
        place(4 * tree, roots[tree])
    for node in range(len(left)):
        n_cuts = starts[node + 1] - starts[node]
        # Counted from 1, the cuts are a search tree: cut i has children i - reach and i + reach.
        for i in range(1, n_cuts + 1):
            for above in range(2):
                reach = (i & -i) >> 1
                while above and i + reach > n_cuts:
                    reach >>= 1
                slot = 4 * (first_pair + starts[node] + i - 1) + above
                if reach:
                    place_cut(slot, node, starts[node] + i - 1 + (reach if above else -reach))
                else:
                    goes_left = (n_cuts - i + 1 - above) & 1
                    place(slot, left[node] if goes_left else right[node])
    return nodes, slots


@inlined
def _top(count: int) -> int:
    """The highest power of two that is at most `count`."""
    power = 1
    while 2 * power <= count:
        power *= 2
    return power
