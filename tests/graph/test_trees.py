from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ensemblist.graph.node import InvalidStepError
from ensemblist.graph.steps.trees import LEAF
from tests.graph.forests import WIDTH, awkward_rows, naive, random_trees

SHAPES = {
    "booster": {"sizes": [30] * 37},
    "one leaf": {"sizes": [0, 0]},
    "mixed sizes": {"sizes": [0, 1, 255, 2, 256, 0, 254]},
    "a tree for each class": {"sizes": [7] * 40, "n_groups": 3},
    "many thresholds": {"sizes": [200] * 20},
    "deep": {"sizes": [1500] * 3, "n_values": 2},
    "many classes": {"sizes": [20, 400, 20], "n_values": 203},
    "shared leaves": {"sizes": [40, 300, 3], "n_values": 3, "shared_leaves": True},
    "few categories": {"sizes": [30] * 20, "n_codes": 5},
    "many categories": {"sizes": [30, 30, 300], "n_codes": 700},
    "oblivious": {"sizes": [63] * 17 + [255, 511, 1], "oblivious": True},
    "oblivious categories": {"sizes": [15] * 20, "oblivious": True, "n_codes": 9, "n_values": 3},
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("shape", SHAPES)
def test_every_loop_equals_the_naive_one_to_the_last_bit(shape, seed):
    rng = np.random.default_rng(seed)
    trees = random_trees(rng, **SHAPES[shape])
    rows = awkward_rows(rng, trees, 150)
    expected = naive(trees, rows)
    assert_array_equal(trees.packed.walk(rows), expected)
    for n_rows in (0, 1, 7, 64, 65, 300, 513, 1400):
        chosen = rng.integers(len(rows), size=n_rows)
        assert_array_equal(trees.packed.sweep(rows[chosen]), expected[chosen])
        assert_array_equal(trees.run(rows[chosen]), expected[chosen])


@pytest.mark.parametrize("cover", [0.0, -1.0, np.nan, np.inf])
def test_covers_never_change_an_answer(cover):
    rng = np.random.default_rng(0)
    trees = random_trees(rng, [600, 600])
    rows = awkward_rows(rng, trees, 100)
    odd = replace(trees, cover=np.full_like(trees.cover, cover))
    assert_array_equal(odd.packed.sweep(rows), naive(trees, rows))


def test_trees_that_only_look_oblivious_are_run_as_they_are():
    rng = np.random.default_rng(0)
    trees = random_trees(rng, [7], oblivious=True)
    rows = awkward_rows(rng, trees, 200)
    for name, value in [("threshold", 0.25), ("feature", 5), ("missing_left", None)]:
        array = getattr(trees, name).copy()
        array[5] = not array[5] if value is None else value
        changed = replace(trees, **{name: array})
        assert_array_equal(changed.packed.sweep(rows), naive(changed, rows))


@pytest.mark.parametrize(
    ("name", "position", "value"),
    [
        ("left", 1, 0),  # A cycle.
        ("left", 0, 2),  # Both children are one node.
        ("right", 2, 8),  # Into the next tree.
        ("feature", 1, LEAF),  # Nodes that nothing leads to.
        ("feature", 0, WIDTH),
        ("feature", 0, -2),
        ("left", 6, 8),  # Past the last leaf.
        ("threshold", 0, np.nan),
        ("roots", 0, 1),
        ("roots", 1, 0),
        ("first_output", 1, 1),
        ("category_set", 0, 0),
    ],
)
def test_unsound_trees_are_refused(name, position, value):
    trees = random_trees(np.random.default_rng(0), [3, 3], oblivious=True)
    array = getattr(trees, name).copy()
    array[position] = value
    with pytest.raises(InvalidStepError):
        replace(trees, **{name: array}).check(WIDTH)


def test_damaged_trees_are_refused_or_run_as_they_read():
    rng = np.random.default_rng(0)
    trees = random_trees(rng, [6, 0, 9], n_codes=6, n_values=2, n_groups=2)
    rows = awkward_rows(rng, trees, 12)
    n_refused = 0
    for _ in range(1000):
        name = rng.choice(list(trees.layouts()))
        array = getattr(trees, name).copy()
        if rng.random() < 0.2:
            array = array[: rng.integers(len(array))]
        else:
            choices = [-(2**31), -2, -1, 0, 1, 2, 2**31 - 1, rng.integers(40)]
            array[rng.integers(len(array))] = rng.choice(choices)
        damaged = replace(trees, **{name: array})
        try:
            damaged.check(WIDTH)
        except InvalidStepError:
            n_refused += 1
            continue
        expected = naive(damaged, rows)
        assert_array_equal(damaged.packed.sweep(rows), damaged.packed.walk(rows))
        # Trees whose outputs overlap are added in another order.
        np.testing.assert_allclose(damaged.packed.walk(rows), expected, rtol=1e-12)
    assert 300 < n_refused < 700
