"""The walk: many descents at once, none with a branch.

A node is two words: a cut, and a link that holds a column of keys and the slot of the child below
the cut. The other child is in the next slot, so a step is `child + (key > cut)`. Two siblings
share 32 bytes, and so one cache line:

    slot:   4n       4n + 1    4n + 2    4n + 3
            cut      cut       link      link
            below    above     below     above

A leaf links to itself through column 0, whose key is above no cut; in place of a cut it holds the
start of its values. A split with several cuts becomes a little search tree over them.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ensemblist.arrays import Floats, Indices, Matrix
from ensemblist.graph.jit import inlined, kernel
from ensemblist.graph.trees.cuts import LOWEST, N_WAYS, Cuts, Offsets, Table, Words, key_of
from ensemblist.graph.trees.leaves import add_leaves, start_from

if TYPE_CHECKING:
    from ensemblist.graph.steps.trees import Trees

_LINK = np.uint64(2)
_HALF = np.uint64(32)
_STEPS_A_ROUND = 3


class Walk(NamedTuple):
    """The trees are in the order of their outputs, and tree t has its root in slot `4 * t`."""

    readings: Table
    """For each column of keys after column 0: the feature, and the way to read it."""
    nodes: Words
    first_output: Indices
    values: Matrix
    base: Floats

    @classmethod
    def of(cls, trees: "Trees") -> "Walk":
        return pack(trees, Cuts.of(trees))[0]


def pack(trees: "Trees", cuts: Cuts) -> tuple[Walk, Indices]:
    """The packed trees, and the slot of each of their nodes."""
    used = np.flatnonzero(np.bincount(cuts.reading + 1)[1:])
    columns = np.zeros(used.max(initial=0) + 1, np.int32)
    columns[used] = np.arange(1, len(used) + 1)
    order = np.argsort(trees.first_output, kind="stable")
    width = trees.leaf_values.shape[1]
    nodes, slots = _pack(trees.roots[order], trees.left, trees.right, *cuts, columns, width)
    readings = np.column_stack(np.divmod(used, N_WAYS)).astype(np.int32)
    return Walk(readings, nodes, trees.first_output[order], trees.leaf_values, trees.base), slots


@kernel
def walk_across_trees(
    matrix: Matrix, readings: Table, nodes: Words, first_output: Indices,
    values: Matrix, base: Floats,
) -> Matrix:  # fmt: skip
    """Answer row by row, with a walker in each tree."""
    n_trees = len(first_output)
    out = start_from(base, len(matrix))
    keys = np.empty(len(readings) + 1, np.uint64)
    at, waiting = np.empty(n_trees, np.uint32), np.empty(n_trees, np.uint32)
    for row in range(len(matrix)):
        read_keys(matrix[row : row + 1], readings, keys)
        for tree in range(n_trees):
            at[tree] = 4 * tree
        walk(nodes, keys, 0, at, waiting)
        add_leaves(at, 1, first_output, values, out[row : row + 1])
    return out


@inlined
def read_keys(matrix: Matrix, readings: Table, keys: Words) -> None:
    for row in range(len(matrix)):
        start = row * (len(readings) + 1)
        keys[start] = LOWEST
        for i in range(len(readings)):
            keys[start + 1 + i] = key_of(matrix[row, np.uint32(readings[i, 0])], readings[i, 1])


@inlined
def walk(nodes: Words, keys: Words, stride: int, at: Offsets, waiting: Offsets) -> None:
    """Take walker w from the slot `at[w]` to a leaf, and leave there the start of its values.

    Its keys begin at `w * stride`. Each round moves every waiting walker a few steps and drops
    those that have arrived. No walker depends on another, so the CPU overlaps their cache misses.
    """
    n_waiting = np.uint64(len(at))
    for walker in range(len(at)):
        waiting[walker] = walker
    while n_waiting:
        n_kept = np.uint64(0)
        for i in range(n_waiting):
            w = waiting[i]
            own = np.uint64(w * stride)
            slot = np.uint64(at[w])
            for _ in range(_STEPS_A_ROUND):
                link = nodes[slot + _LINK]
                slot = (link >> _HALF) + np.uint64(keys[own + np.uint32(link)] > nodes[slot])
            at[w] = slot
            waiting[n_kept] = w
            n_kept += np.uint64(np.uint32(nodes[slot + _LINK]) != 0)
        n_waiting = n_kept
    for walker in range(len(at)):
        at[walker] = nodes[at[walker]]


@kernel
def _pack(
    roots: Indices, left: Indices, right: Indices, reading: Indices, starts: Indices,
    cuts: Words, columns: Indices, n_values: int,
) -> tuple[Words, Indices]:  # fmt: skip
    # After the roots come the pairs of children, one pair for each cut.
    first_pair = len(roots)
    nodes = np.empty(4 * (first_pair + len(cuts)), np.uint64)
    slots = np.empty(len(left), np.int32)

    def place_cut(slot: int, node: int, cut: int) -> None:
        nodes[slot] = cuts[cut]
        nodes[slot + 2] = (4 * (first_pair + cut) << 32) + columns[reading[node]]

    def place(slot: int, node: int) -> None:
        slots[node] = slot
        if reading[node] >= 0:
            place_cut(slot, node, starts[node] + _top(starts[node + 1] - starts[node]) - 1)
        else:
            nodes[slot] = left[node] * n_values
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
