"""Every kind of split as one kind: cuts in the number line.

A split's cuts divide the line into stretches that go left and right by turns, and the last stretch
goes right. A value on a cut belongs to the stretch below it. A cut at NaN sets the missing values
apart, as if they lay below all numbers. Writing 3- for the last float below 3:

    x <= 2.5                left | right                          cuts: 2.5
    x in {3, 4, 7}          right | left | right | left | right   cuts: 3-, 5-, 7-, 8-
    x missing, or in {3}    left | right | left | right           cuts: NaN, 3-, 4-

A numeric split needs no cut for missing values, since they go with one end or the other.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ensemblist.arrays import Flags, Floats, Indices
from ensemblist.graph.jit import inlined, kernel

if TYPE_CHECKING:
    from ensemblist.graph.steps.trees import Trees


class Cuts(NamedTuple):
    starts: Indices
    """Node n has the cuts `values[starts[n]:starts[n + 1]]`: none at a leaf, else at least one."""
    values: Floats

    @classmethod
    def of(cls, trees: "Trees") -> "Cuts":
        sets = trees.category_set, trees.set_offsets, trees.categories
        return cls(*_find_cuts(trees.feature, trees.threshold, trees.missing_left, *sets))


@kernel
def _find_cuts(
    feature: Indices, threshold: Floats, missing_left: Flags,
    category_set: Indices, set_offsets: Indices, categories: Indices,
) -> tuple[Indices, Floats]:  # fmt: skip
    starts = np.empty(len(feature) + 1, np.int32)
    cuts = np.empty(len(feature) + 2 * len(categories))
    n = 0
    for node in range(len(feature)):
        starts[node] = n
        if feature[node] >= 0 and category_set[node] < 0:
            cuts[n] = threshold[node]
            n += 1
        elif feature[node] >= 0:
            first, stop = set_offsets[category_set[node]], set_offsets[category_set[node] + 1]
            # An empty set still needs a cut, so it gets two with nothing between them.
            for _ in range(1 if missing_left[node] else 2 if first == stop else 0):
                cuts[n] = np.nan
                n += 1
            for i in range(first, stop):
                if i == first or categories[i] - 1 > categories[i - 1]:
                    cuts[n] = _last_with_code(categories[i] - 1.0)
                    n += 2
                cuts[n - 1] = _last_with_code(categories[i] + 0.0)
    starts[-1] = n
    return starts, cuts[:n]


@inlined
def _last_with_code(code: float) -> float:
    """The greatest float that gives this code when cut toward zero."""
    return code if code < 0 else np.nextafter(code + 1, 0.0)
