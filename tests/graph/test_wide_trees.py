from dataclasses import replace

import numpy as np

from ensemblist.graph.steps.trees import LEAF
from ensemblist.graph.trees.packed import PackedTrees
from tests.graph.forests import WIDTH, awkward_rows, naive, random_trees
from tests.graph.test_trees import assert_all_loops_give


def test_every_loop_reads_features_that_fill_several_pages_of_bins():
    rng, n_copies = np.random.default_rng(0), 40
    narrow = random_trees(rng, [7] * 100)
    anywhere = rng.integers(n_copies * WIDTH, size=len(narrow.feature))
    trees = replace(narrow, feature=np.where(narrow.feature == LEAF, LEAF, anywhere))
    rows = np.hstack([awkward_rows(rng, trees, 70) for _ in range(n_copies)])
    assert PackedTrees(trees, "sweep").few_rows.func.__name__ == "sweep_across_trees"
    assert_all_loops_give(naive(trees, rows), trees, rows)
