"""LightGBM, read from its text form. The JSON dump is slower, and clamps thresholds."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
from lightgbm import Booster, LGBMClassifier, LGBMRegressor

from ensemblist.arrays import Floats, Indices
from ensemblist.graph.node import Node
from ensemblist.graph.steps.links import Link
from ensemblist.graph.steps.trees import LEAF, Tree, Trees
from ensemblist_training.compilers.compiled import Compiled, probabilities, refusal, rescaled
from ensemblist_training.compilers.estimators import compiles

_PLAIN = {"regression", "regression_l1", "huber", "fair", "quantile", "mape"}
_LOG_LINKED = {"poisson", "gamma", "tweedie"}
_BINARY = {"binary", "cross_entropy"}
# A split's `decision_type` holds two flags and then the kind of value that counts as missing.
_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2
# LightGBM reads anything this small as zero.
_TINY = float(np.float32(1e-35))


@compiles(Booster, LGBMClassifier, LGBMRegressor)
def _compile(estimator: Any, features: Node) -> Compiled:
    booster = getattr(estimator, "booster_", estimator)
    text = booster.model_to_string().partition("\nend of trees")[0]
    objective, *options = (_lines(text, "objective") or ["custom"])[0].split()
    if objective not in {*_PLAIN, *_LOG_LINKED, *_BINARY, "multiclass"} or "sqrt" in options:
        raise refusal(
            estimator,
            f"the objective {' '.join([objective, *options])!r}",
            "Refit it with a regression, binary or multiclass objective.",
        )
    if "1" in _lines(text, "is_linear"):
        raise refusal(estimator, "linear trees", "Refit it with linear_tree=False.")
    if (_numbers(text, "decision_type").astype(int) >> 2 == _ZERO_IS_MISSING).any():
        raise refusal(estimator, "zeros as gaps", "Refit it with zero_as_missing=False.")

    n_outputs = booster.num_model_per_iteration()
    trees = _trees(text, n_outputs)
    raw = margins = Trees.of(trees, np.zeros(n_outputs))(features)
    if "\naverage_output\n" in text:
        raw = rescaled(raw, n_outputs / len(trees))
    if objective in _PLAIN:
        return Compiled(raw)
    if objective in _LOG_LINKED:
        return Compiled(Link("exp")(raw))
    if isinstance(estimator, LGBMRegressor):
        return Compiled(Link("sigmoid")(raw))
    if objective == "binary" and options != ["sigmoid:1"]:
        raw = rescaled(raw, float(options[0].removeprefix("sigmoid:")))
    return Compiled(probabilities(raw), margins=margins)


def native_scores(booster: Booster, rows: Any) -> Any:
    scores = booster.predict(rows)
    # A booster's `params` may use any of several aliases; its text form does not.
    objective = _lines(booster.model_to_string(num_iteration=1), "objective")[0].split()[0]
    return np.column_stack([1 - scores, scores]) if objective in _BINARY else scores


def _lines(text: str, key: str) -> list[str]:
    return re.findall(rf"\n{key}=(.*)", text)


def _numbers(text: str, key: str) -> Floats:
    """One field of all the trees, end to end."""
    return np.fromstring(" ".join(filter(None, _lines(text, key))), sep=" ")


def _trees(text: str, n_outputs: int) -> list[Tree]:
    """Each tree's nodes are its splits and then its leaves. Fields are read for all trees at once,
    since a model can have tens of thousands."""
    n_leaves = _numbers(text, "num_leaves").astype(int)
    is_leaf = np.repeat(
        np.tile([False, True], len(n_leaves)), np.column_stack([n_leaves - 1, n_leaves]).ravel()
    )

    def by_node(at_splits: Any, at_leaves: Any = 0) -> Any:
        values = np.empty(len(is_leaf), np.result_type(at_splits, at_leaves))
        values[~is_leaf], values[is_leaf] = at_splits, at_leaves
        return values

    def children(key: str) -> Any:
        child = _numbers(text, key).astype(int)
        return by_node(np.where(child < 0, np.repeat(n_leaves - 1, n_leaves - 1) + ~child, child))

    decision = by_node(_numbers(text, "decision_type").astype(int))
    stored = by_node(_numbers(text, "threshold"))
    is_categorical = decision & _CATEGORICAL > 0
    threshold = np.where((stored >= 0) & (stored < _TINY), _TINY, stored)
    threshold[(stored >= -_TINY) & (stored < 0)] = np.nextafter(-_TINY, -1)
    # A feature that had no gaps in training takes one for zero.
    missing_left = np.where(decision >> 2 == _NAN_IS_MISSING, decision & _DEFAULT_LEFT, stored >= 0)
    fields: dict[str, Any] = {
        "feature": by_node(_numbers(text, "split_feature").astype(int), LEAF),
        "threshold": threshold,
        "left": children("left_child"),
        "right": children("right_child"),
        "missing_left": (missing_left > 0) & ~is_categorical,
        "cover": by_node(_numbers(text, "internal_count"), _numbers(text, "leaf_count")),
        "values": by_node(0.0, _numbers(text, "leaf_value"))[:, None],
    }
    bitsets = zip(_lines(text, "cat_boundaries"), _lines(text, "cat_threshold"), strict=True)
    trees, start = [], 0
    for i, end in enumerate(np.cumsum(2 * n_leaves - 1).tolist()):
        nodes = np.flatnonzero(is_categorical[start:end]).tolist()
        sets = _category_sets(*next(bitsets)) if nodes else []
        left_categories = {node: sets[int(stored[start + node])] for node in nodes}
        own = {name: field[start:end] for name, field in fields.items()}
        trees.append(Tree(**own, first_output=i % n_outputs, left_categories=left_categories))
        start = end
    return trees


def _category_sets(boundaries: str, words: str) -> list[Indices]:
    bits = np.unpackbits(np.array(words.split(), "<u4").view(np.uint8), bitorder="little")
    ends = (32 * int(end) for end in boundaries.split())
    return [bits[start:end].nonzero()[0].astype(np.int32) for start, end in pairwise(ends)]
