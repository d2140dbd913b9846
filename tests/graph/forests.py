"""Random trees, awkward rows, and the plainest way to run one through the other."""

from dataclasses import replace

import numpy as np

from ensemblist.graph.steps.trees import LEAF, NUMERIC, Tree, Trees

WIDTH = 6
EDGES = np.array([-np.inf, -1e300, -1.0, -0.5, -0.0, 0.0, 5e-324, 2.9, 2.0**31, 1e300, np.inf])
FAR_CODES = np.array([-(2**31), -2, -1, 2**31 - 1])


def naive(trees, rows):
    """`Trees`' docstring, word for word."""
    out = np.tile(trees.base, (len(rows), 1))
    for row, answer in zip(rows, out, strict=True):
        for node, first in zip(trees.roots, trees.first_output, strict=True):
            while trees.feature[node] != LEAF:
                x, chosen = row[trees.feature[node]], trees.category_set[node]
                if np.isnan(x):
                    goes_left = trees.missing_left[node]
                elif chosen == NUMERIC:
                    goes_left = x <= trees.threshold[node]
                else:
                    start, stop = trees.set_offsets[chosen : chosen + 2]
                    goes_left = np.trunc(x) in trees.categories[start:stop]
                node = trees.left[node] if goes_left else trees.right[node]
            leaf = trees.leaf_values[trees.left[node]]
            answer[first : first + len(leaf)] += leaf
    return out


def random_tree(rng, n_splits, *, n_values=1, first_output=0, n_codes=0, oblivious=False):
    """Feature 0 is read both as a number and as a category; so is feature 1."""
    n_nodes = 2 * n_splits + 1
    left, cover, open_nodes = np.full(n_nodes, -1), np.ones(n_nodes), [0]
    for child in range(1, n_nodes, 2):
        node = open_nodes.pop(0 if oblivious else rng.integers(len(open_nodes)))
        left[node] = child
        cover[child : child + 2] = cover[node] / 2
        open_nodes += [child, child + 1]
    draw = np.log2(np.arange(n_nodes) + 1).astype(int) if oblivious else np.arange(n_nodes)
    feature = rng.integers(WIDTH, size=n_nodes)[draw]
    is_edge = rng.random(n_nodes) < 0.05
    threshold = np.where(is_edge, rng.choice(EDGES, n_nodes), rng.normal(size=n_nodes))[draw]
    codes = np.append(np.arange(n_codes), FAR_CODES)
    sets = {
        i: rng.choice(codes, rng.integers(len(codes)))
        for i in np.unique(draw[(feature < 2) & (left >= 0)])
        if n_codes and rng.random() < 0.8
    }
    return Tree(
        feature=np.where(left < 0, LEAF, feature),
        threshold=threshold,
        left=left,
        right=left + 1,
        missing_left=(rng.random(n_nodes) < 0.5)[draw],
        cover=cover,
        values=rng.normal(size=(n_nodes, n_values)),
        first_output=first_output,
        left_categories={node: sets[i] for node, i in enumerate(draw) if i in sets},
    )


def random_trees(rng, sizes, *, n_values=1, n_groups=1, shared_leaves=False, **options):
    trees = [
        random_tree(rng, size, n_values=n_values, first_output=i % n_groups * n_values, **options)
        for i, size in enumerate(sizes)
    ]
    step = Trees.of(trees, rng.normal(size=n_groups * n_values))
    if shared_leaves:
        step = replace(step, left=np.where(step.feature == LEAF, step.left % 5, step.left))
    step.check(WIDTH)
    return step


def awkward_rows(rng, trees, n_rows):
    """On thresholds and just beside them, at and between codes, at the extremes, and missing."""
    shape = (n_rows, WIDTH)
    on = rng.choice(trees.threshold, shape)
    codes = rng.choice(np.append(trees.categories, 0), shape).astype(float)
    kinds = [
        *(np.nextafter(at, way) for at in (on, codes) for way in (-np.inf, np.inf)),
        *(on, codes, codes + 1, rng.normal(size=shape), rng.choice(EDGES, shape), on * np.nan),
    ]
    return np.choose(rng.integers(len(kinds), size=shape), kinds)
