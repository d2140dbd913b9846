"""Every kind of split as one kind: cuts in a line of integer keys.

A value's key orders as the value does, with a missing value below everything. A split's cuts
divide the keys into stretches that go left and right by turns, and the last stretch goes right:

    x <= 2.5                 left | right                          cuts: 2.5
    x in {3, 4, 7}           right | left | right | left | right   cuts: 2, 4, 6, 7
    x missing, or in {3}     left | right | left | right           cuts: missing, 2, 3

A key belongs to the stretch below a cut if it is at most the cut.
"""

from typing import TYPE_CHECKING, Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ensemblist.arrays import Flags, Floats, Indices, Layout
from ensemblist.graph.jit import inlined, kernel

if TYPE_CHECKING:
    from ensemblist.graph.steps.trees import Trees

Words = Annotated[NDArray[np.uint64], Layout(np.uint64, 1)]
Offsets = Annotated[NDArray[np.uint32], Layout(np.uint32, 1)]
Table = Annotated[NDArray[np.int32], Layout(np.int32, 2)]

# A split reads a feature in one of three ways. Its reading is `feature * N_WAYS + way`.
MISSING_LOW, MISSING_HIGH, TRUNCATED = range(3)
N_WAYS = 3
LOWEST = np.uint64(0)
HIGHEST = np.uint64(2**64 - 1)
_SIGN = np.uint64(2**63)


class Cuts(NamedTuple):
    reading: Indices
    """For each node; negative at a leaf."""
    starts: Indices
    """Node n has the cuts `keys[starts[n]:starts[n + 1]]`: none at a leaf, else at least one."""
    keys: Words

    @classmethod
    def of(cls, trees: "Trees") -> "Cuts":
        found = _find_cuts(
            trees.feature, trees.threshold, trees.missing_left,
            trees.category_set, trees.set_offsets, trees.categories,
        )  # fmt: skip
        return cls(*found)


@inlined
def key_of(value: float, way: int) -> np.uint64:
    number = np.trunc(value) if way == TRUNCATED else value
    bits = np.float64(number + 0.0).view(np.uint64)  # Adding zero makes -0.0 into 0.0.
    key = bits ^ (HIGHEST if bits >= _SIGN else _SIGN)
    return key if value == value else HIGHEST if way == MISSING_HIGH else LOWEST


@kernel
def _find_cuts(
    feature: Indices, threshold: Floats, missing_left: Flags,
    category_set: Indices, set_offsets: Indices, categories: Indices,
) -> tuple[Indices, Indices, Words]:  # fmt: skip
    reading = np.empty(len(feature), np.int32)
    starts = np.empty(len(feature) + 1, np.int32)
    keys = np.empty(len(feature) + 2 * len(categories), np.uint64)
    n = 0
    for node in range(len(feature)):
        starts[node] = n
        chosen = category_set[node]
        if feature[node] < 0:
            reading[node] = -1
        elif chosen < 0:
            way = MISSING_LOW if missing_left[node] else MISSING_HIGH
            reading[node] = feature[node] * N_WAYS + way
            keys[n] = key_of(threshold[node], way)
            n += 1
        else:
            way = TRUNCATED
            reading[node] = feature[node] * N_WAYS + way
            first, stop = set_offsets[chosen], set_offsets[chosen + 1]
            # An empty set still needs a cut, so it gets two with nothing between them.
            for _ in range(1 if missing_left[node] else 2 if first == stop else 0):
                keys[n] = LOWEST
                n += 1
            for i in range(first, stop):
                if i == first or categories[i] - 1 > categories[i - 1]:
                    keys[n] = key_of(categories[i] - 1.0, way)
                    n += 2
                keys[n - 1] = key_of(float(categories[i]), way)
    starts[-1] = n
    return reading, starts, keys[:n]
