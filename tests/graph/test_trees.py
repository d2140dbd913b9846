from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ensemblist.graph.node import InvalidStepError
from ensemblist.graph.steps.trees import LEAF
from ensemblist.graph.trees.packed import PackedTrees
from tests.graph.forests import WIDTH, awkward_rows, naive, random_trees

SHAPES = {
    "booster": {"sizes": [30] * 37},
    "booster of larger trees": {"sizes": [127, 3, 64, 63], "n_groups": 2},
    "hundreds of stumps": {"sizes": [1, 2] * 150},
    "shared single leaves": {"sizes": [15, 30], "shared_leaves": True},
    "one tree": {"sizes": [40], "n_codes": 3},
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


def assert_all_loops_give(expected, trees, rows):
    walking, sweeping = PackedTrees(trees, "walk"), PackedTrees(trees, "sweep")
    for loop in (walking.few_rows, sweeping.few_rows, sweeping.many_rows):
        out = np.empty_like(expected)
        loop(rows, out)
        assert_array_equal(out, expected)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("shape", SHAPES)
def test_every_loop_equals_the_naive_one_to_the_last_bit(shape, seed):
    rng = np.random.default_rng(seed)
    trees = random_trees(rng, **SHAPES[shape])
    rows = awkward_rows(rng, trees, 150)
    expected = naive(trees, rows)
    assert_all_loops_give(expected, trees, rows)
    for n_rows in (0, 1, 7, 64, 65, 128, 129, 300, 513, 1400):
        chosen = rng.integers(len(rows), size=n_rows)
        assert_array_equal(trees.run(rows[chosen]), expected[chosen])


@pytest.mark.parametrize("cover", [0.0, -1.0, np.nan, np.inf])
def test_covers_never_change_an_answer(cover):
    rng = np.random.default_rng(0)
    trees = random_trees(rng, [600, 600])
    rows = awkward_rows(rng, trees, 100)
    odd = replace(trees, cover=np.full_like(trees.cover, cover))
    assert_all_loops_give(naive(trees, rows), odd, rows)


def test_trees_that_only_look_oblivious_are_run_as_they_are():
    rng = np.random.default_rng(0)
    trees = random_trees(rng, [7, 7], oblivious=True)
    rows = awkward_rows(rng, trees, 200)
    for name, value in [("threshold", 0.25), ("feature", 5), ("missing_left", None)]:
        array = getattr(trees, name).copy()
        array[5] = not array[5] if value is None else value
        changed = replace(trees, **{name: array})
        assert_all_loops_give(naive(changed, rows), changed, rows)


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
    for _ in range(600):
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
        answers = damaged.run(rows)
        assert_all_loops_give(answers, damaged, rows)
        # Trees whose outputs overlap are added in another order.
        np.testing.assert_allclose(answers, naive(damaged, rows), rtol=1e-12)
    assert 200 < n_refused < 450


def test_rows_of_any_layout_are_read_and_narrow_ones_refused():
    rng = np.random.default_rng(0)
    trees = random_trees(rng, [30, 30])
    rows = rng.normal(size=(20, WIDTH)).astype(np.float32)
    assert_array_equal(trees.run(np.asfortranarray(rows)[::2]), naive(trees, rows[::2]))
    with pytest.raises(ValueError, match="read 6 columns"):
        trees.run(rows[:, :5])
